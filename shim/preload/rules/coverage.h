/* How many calls each family of rules has really checked, so that silence can be told from
 * blindness. */
#ifndef CG_RULES_COVERAGE_H
#define CG_RULES_COVERAGE_H

#include <stdint.h>

enum cg_family {
    CG_FAMILY_CUDNN_CLASSIC,
    CG_FAMILY_CUDNN_GRAPH,
    CG_FAMILY_CUBLAS,
    CG_FAMILY_CUBLASLT,
    CG_FAMILY_MEMORY,
    CG_FAMILY_LAUNCH,
    CG_FAMILY_GRAPH,
    CG_FAMILY_INSTALLATION,
    /* Not calls, but buffers whose extent was compared with a known allocation. */
    CG_FAMILY_BUFFERS,
    /* Those of them that were compared with a tensor's block. */
    CG_FAMILY_BLOCKS,
    /* Looks at the bytes between a fenced buffer and its fence. */
    CG_FAMILY_CANARIES,
    CG_FAMILY_TOTAL
};

/* Before any rule runs: counts in zeroed `storage`, or with NULL in the process's own memory. */
void cg_coverage_keep_in(_Atomic uint64_t *storage);

/* Count a call only if enough was known of it for a rule to have fired. */
void cg_coverage_count(enum cg_family family);

void cg_coverage_visit(void (*visit)(const char *family, uint64_t count, void *context),
                       void *context);

#endif
