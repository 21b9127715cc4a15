/* Which lane stands for which stream, as streams, threads and contexts come and go. Thread-safe. */
#ifndef CG_PROGRESS_STREAMS_H
#define CG_PROGRESS_STREAMS_H

#include "preload/progress/lane.h"

/* Every context, ended ones too. Follow `next` with no lock. */
struct cg_context *cg_contexts(void);

/*
 * Around any use of a context that the program may end meanwhile: it will not have come to stand
 * for another one. Visits nest, and never wait.
 */
void cg_contexts_begin_visit(void);
void cg_contexts_end_visit(void);

/* The live context with this handle, or NULL. */
struct cg_context *cg_context_find(CUcontext handle);

/* The calling thread's, if it has had a lane; else NULL. */
struct cg_context *cg_context_current(void);

/* For the calling thread's context, which may be NULL. */
void cg_context_ask_limits(struct cg_context *context);

/* After the driver has destroyed or reset it. */
void cg_context_end(struct cg_context *context);

/* The stream that a call names; 0 becomes CU_STREAM_LEGACY or CU_STREAM_PER_THREAD. */
CUstream cg_stream_of(const struct cg_record *call);

/* NULL if the stream is not valid, or there is no context. */
struct cg_lane *cg_lane_of(CUstream stream);

void cg_stream_created(CUstream stream);

/* Before the real call. What is unfinished on it stays under watch. */
void cg_stream_destroying(CUstream stream);

/* The end of a capture that began on this lane, if one did. */
void cg_lane_capture_ended(struct cg_lane *lane);

#endif
