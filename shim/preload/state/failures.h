/* Calls that failed, before the sticky error and after it, counted by call site. Thread-safe. */
#ifndef CG_STATE_FAILURES_H
#define CG_STATE_FAILURES_H

#include <stddef.h>

#include "preload/state/record.h"

#define CG_MOST_FAILURES 16

enum cg_era { CG_BEFORE_FAULT, CG_AFTER_FAULT };

struct cg_failure {
    struct cg_record *record; /* the first from its site */
    uint64_t count;
    bool is_echo; /* it only repeats the sticky error */
};

/* True if the site is new and is kept: the last ones before the fault, the first ones after. */
bool cg_failures_add(enum cg_era era, struct cg_record *record, bool is_echo);

/* Copies them, oldest first. The caller releases the records. */
size_t cg_failures_copy(enum cg_era era, struct cg_failure copies[CG_MOST_FAILURES]);

#endif
