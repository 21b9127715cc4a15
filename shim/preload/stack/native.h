/* Taking and keeping native stacks. */
#ifndef CG_STACK_NATIVE_H
#define CG_STACK_NATIVE_H

#include "preload/stack/stack.h"

/* A module's number and an offset in it; for generated code, module 0 and the address. */
typedef uint64_t cg_native_frame;

#define CG_NATIVE_OFFSET_BITS 48
static inline unsigned cg_native_module(cg_native_frame frame)
{
    return (unsigned)(frame >> CG_NATIVE_OFFSET_BITS);
}

static inline uint64_t cg_native_offset(cg_native_frame frame)
{
    return frame & ((UINT64_C(1) << CG_NATIVE_OFFSET_BITS) - 1);
}

/* Runs inside the fork gate. */
void cg_native_start(void);

cg_stack_id cg_native_capture(uint64_t hint);

/* Returns the number of frames: 0 if the id has expired. */
size_t cg_native_copy(cg_stack_id id, cg_native_frame frames[CG_STACK_MAX_FRAMES]);

/* These are the native part of cg_stacks_age and its companions. */
unsigned cg_native_age(void);
void cg_native_keep(cg_stack_id id);
void cg_native_end_round(void);

#endif
