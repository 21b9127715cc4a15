/* Who wrote a bad value, and where it came from before that. */
#ifndef CG_EXPLAIN_WRITER_WRITER_H
#define CG_EXPLAIN_WRITER_WRITER_H

#include "explain/describe/rows.h"
#include "explain/memory/element.h"
#include "explain/memory/process.h"

struct cg_bad_bytes {
    uint64_t address;
    enum cg_element type;
    uint64_t bits;
};

/*
 * For `culprit.cause.writer`; NULL if nothing is known. It holds no value from memory. Its native
 * frames have no names yet.
 */
cJSON *cg_writer_find(struct cg_process *process, const cJSON *guilty_call,
                      struct cg_bad_bytes bad);

/* Accepts NULL. */
void cg_writer_rows(struct cg_page *page, const cJSON *writer);

/* Those of one step: the writer itself, or one of its `trail`. */
void cg_write_rows(struct cg_page *page, const cJSON *writer, const cJSON *step);

#endif
