/* Reads the Triton source that torch.compile generates. */
#ifndef CG_EXPLAIN_INDUCTOR_SOURCE_H
#define CG_EXPLAIN_INDUCTOR_SOURCE_H

#include "explain/formula.h"

#define CG_MOST_SOURCE_LINES 4096

/* One kernel, from the line with its signature down to the line that matters. */
struct cg_inductor_source {
    char *text;
    const char *signature; /* "'in_ptr0': '*i64', ..." */
    char *lines[CG_MOST_SOURCE_LINES];
    int line_count;
    struct cg_term *meanings[CG_MOST_SOURCE_LINES]; /* of the lines that were parsed */
    const cJSON *call;
    struct cg_process *process;
    struct cg_formula formula;
    bool reads_output; /* the formula loads what the kernel may have stored to since */
};

/* NULL unless that line of the file lies in the kernel that `call` launched. */
struct cg_inductor_source *cg_inductor_source_open(const char *path, uint64_t line,
                                                   const cJSON *call, struct cg_process *process);
void cg_inductor_source_close(struct cg_inductor_source *source);

/* The expression that `text` starts with, as it would read on the last line; NULL if unknown. */
struct cg_term *cg_inductor_source_parse(struct cg_inductor_source *source, const char *text);

#endif
