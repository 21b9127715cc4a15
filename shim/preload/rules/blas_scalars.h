/* Alpha, beta and the other values that live where a pointer mode says. */
#ifndef CG_RULES_BLAS_SCALARS_H
#define CG_RULES_BLAS_SCALARS_H

#include "preload/state/record.h"

enum cg_scalar_home { CG_SCALAR_ANYWHERE, CG_SCALAR_ON_HOST, CG_SCALAR_ON_DEVICE };

struct cg_scalar {
    const char *name;
    uint64_t address;
    unsigned bytes; /* 0 if its type is unknown */
    enum cg_scalar_home home;
};

enum cg_scalar_value { CG_SCALAR_UNKNOWN, CG_SCALAR_ZERO, CG_SCALAR_NONZERO };

/* False if it is NULL or in the wrong kind of memory, which is flagged. */
bool cg_scalar_check(struct cg_record *call, const struct cg_scalar *scalar);

/* May cost a system call, so ask only on the way to a finding. */
enum cg_scalar_value cg_scalar_read(const struct cg_scalar *scalar);

#endif
