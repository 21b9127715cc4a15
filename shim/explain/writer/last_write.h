/* Which of the operations that were given a buffer put one element there. */
#ifndef CG_EXPLAIN_WRITER_LAST_WRITE_H
#define CG_EXPLAIN_WRITER_LAST_WRITE_H

#include "explain/writer/inputs.h"

struct cg_write {
    const cJSON *use; /* NULL if none is known to have written it */
    struct cg_access access;
    const cJSON *passed_to;  /* later work that may have written it too, or NULL */
    const cJSON *superseded; /* with neither: the last writer, which wrote another value */
    bool is_inferred;
};

/* Without `has_bits`, the spot's value is unknown, and no memory is read. */
struct cg_write cg_last_write(struct cg_past *past, const struct cg_spot *spot, bool has_bits);

#endif
