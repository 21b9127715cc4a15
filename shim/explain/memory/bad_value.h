/* Values that a kernel's assertion does not allow, and the search for them in a tensor. */
#ifndef CG_EXPLAIN_MEMORY_BAD_VALUE_H
#define CG_EXPLAIN_MEMORY_BAD_VALUE_H

#include "explain/memory/element.h"
#include "explain/memory/process.h"

#define CG_MOST_DIMS 25
/* So many values from the process's memory may enter one trace. */
#define CG_MOST_VALUES 8

/* A tensor as a kernel sees it. Its dimensions may be in any order. */
struct cg_operand {
    uint64_t address;
    enum cg_element element;
    int dims;
    struct cg_dim {
        uint64_t size;
        uint64_t stride; /* in bytes */
    } shape[CG_MOST_DIMS];
};

enum cg_subject {
    CG_INDEX,
    CG_ROW,
    CG_LABEL,
    CG_BAG_OFFSET, /* they may not fall, and may reach the bound */
    CG_PROBABILITY,
    CG_UNIT_INTERVAL,
    CG_STATED,
    /* Of these two only the sum is checked. It is the one offender, and has no address. */
    CG_REPEATS,
    CG_MASK,
};

/* What a kernel asserts of an operand. The rest is for subjects that are integers. */
struct cg_check {
    enum cg_subject subject;
    struct cg_operand operand;
    uint64_t row_length; /* 0 if it is unknown */
    int64_t bound;
    bool wraps; /* negative values count from the end */
    bool has_ignored;
    int64_t ignored;
};

struct cg_bad_value {
    struct cg_check check;
    bool is_proven;
    uint64_t count;
    uint64_t total; /* of the values that were looked at; 0 if that says nothing */
    bool is_cut;    /* there are more */
    uint64_t last_address;
    int64_t last_offset; /* of a bag, within the bound */
    int64_t fell_from;   /* the offset before the first offender, if that is what it fails */
    int listed;
    struct cg_offender {
        uint64_t address;
        uint64_t bits;
    } offenders[CG_MOST_VALUES]; /* the first of each value */
};

/* Counts it, and lists it if it is new. */
void cg_bad_value_add(struct cg_bad_value *found, uint64_t address, uint64_t bits);

/*
 * Starts `found` anew, and returns whether any value fails the check. In `found` the dimensions are
 * in memory order, without those that repeat, and merged where one follows on another.
 */
bool cg_bad_value_scan(struct cg_bad_value *found, const struct cg_check *check,
                       struct cg_process *process);

#endif
