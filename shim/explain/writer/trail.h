/* Following a value back, from an operation that wrote it to the buffer that it came from. */
#ifndef CG_EXPLAIN_WRITER_TRAIL_H
#define CG_EXPLAIN_WRITER_TRAIL_H

#include "explain/writer/last_write.h"

struct cg_step {
    struct cg_spot source;
    const char *end;  /* NULL if there is a source; else why not, as in the trace */
    unsigned skipped; /* operations in between, whose results are gone */
    bool is_inferred; /* the source has the value in another position than the spot */
};

/* `write` must have a use. */
struct cg_step cg_trail_step(struct cg_past *past, const struct cg_spot *spot,
                             const struct cg_write *write);

/* Whether the use copies from memory that only the host writes. */
bool cg_use_is_upload(struct cg_past *past, const cJSON *use);

/*
 * Visits what `use` read, and what went into that in turn, nearest first, until the visitor says
 * to stop. `depth` counts the operations in between.
 */
enum cg_walk { CG_WALK_STOP, CG_WALK_ON, CG_WALK_NO_DEEPER };
typedef enum cg_walk (*cg_input_visitor)(struct cg_past *past, const struct cg_input *input,
                                         unsigned depth, void *context);
void cg_trail_walk(struct cg_past *past, const cJSON *use, enum cg_element type,
                   cg_input_visitor visit, void *context);

#endif
