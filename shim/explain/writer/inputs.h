/* Looking for a value in what an operation read, as far as that is still in memory. */
#ifndef CG_EXPLAIN_WRITER_INPUTS_H
#define CG_EXPLAIN_WRITER_INPUTS_H

#include "explain/writer/past.h"
#include "explain/writer/use.h"

/* One element, as `reader` found it. */
struct cg_spot {
    struct cg_life life;
    const cJSON *reader;
    uint64_t start; /* the address by which the reader came to it */
    uint64_t address;
    enum cg_element type;
    uint64_t bits;
};

/* A buffer that an operation read. */
struct cg_input {
    struct cg_spot spot; /* at its start, and with no bits */
    uint64_t count;      /* of its elements */
    uint64_t row_length; /* 0 if unknown */
    bool is_count_known; /* else it is cut short, to keep clear of what a block has to spare */
    bool has_gaps;       /* the operation read only some of them */
    bool is_in_place;    /* the operation wrote over it */
};

enum cg_finding {
    CG_FOUND,
    CG_ABSENT,
    CG_UNSURE, /* not found, but only part could be searched, or it may have changed */
    CG_UNREADABLE,
    CG_OVERWRITTEN,
};

/* The numbers that pass `test`, or without one those that equal `number`, which may be NaN. */
struct cg_wanted {
    bool (*test)(double number);
    double number;
};

/* `type` is assumed where nothing tells the input's own. */
bool cg_input_open(struct cg_past *past, const cJSON *use, const struct cg_access *access,
                   enum cg_element type, struct cg_input *input);

/* Searches `count` elements from `first` on. With `matches`, it counts them all. */
enum cg_finding cg_input_search(struct cg_past *past, const struct cg_input *input, uint64_t first,
                                uint64_t count, struct cg_wanted wanted, struct cg_spot *found,
                                uint64_t *matches);

/*
 * Searches what went into the element `result`, which `use` wrote through `output`. Unless it is
 * found, the answer is the least telling of the inputs'. With no inputs at all it is absent.
 */
enum cg_finding cg_inputs_search(struct cg_past *past, const cJSON *use,
                                 const struct cg_access *output, const struct cg_spot *result,
                                 double number, struct cg_spot *found);

#endif
