/* Reads the Triton source that torch.compile generates. */
#ifndef CG_EXPLAIN_CAUSE_INDUCTOR_SOURCE_H
#define CG_EXPLAIN_CAUSE_INDUCTOR_SOURCE_H

#include "explain/cause/formula.h"

#define CG_MOST_SOURCE_LINES 4096

/* One kernel, from its `def` on. */
struct cg_inductor_source {
    char *text;
    const char *signature; /* "'in_ptr0': '*i64', ..." */
    char *lines[CG_MOST_SOURCE_LINES];
    int line_count;
    uint64_t first_line;                            /* its number in the file */
    struct cg_term *meanings[CG_MOST_SOURCE_LINES]; /* of the lines that were parsed */
    const cJSON *call;
    struct cg_process *process;
    struct cg_formula formula;
    bool reads_output; /* the formula loads what the kernel may have stored to since */
};

/* The frame of the generated file that made the launch, if one did. It has a copy of each kernel.
 */
const cJSON *cg_inductor_frame(const cJSON *holder);

/* NULL unless the file defines the kernel that `call` launched. */
struct cg_inductor_source *cg_inductor_source_open(const char *path, const cJSON *call,
                                                   struct cg_process *process);
void cg_inductor_source_close(struct cg_inductor_source *source);

/* The expression that `text` starts with, as it would read on that line; NULL if unknown. */
struct cg_term *cg_inductor_source_parse(struct cg_inductor_source *source, int line,
                                         const char *text);

/* Empties the formula, which holds all that has been parsed. */
void cg_inductor_source_forget(struct cg_inductor_source *source);

#endif
