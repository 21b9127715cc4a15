/* What a piece of work does with an address that it was given, as far as that can be told. */
#ifndef CG_EXPLAIN_WRITER_ACCESS_H
#define CG_EXPLAIN_WRITER_ACCESS_H

#include "explain/memory/element.h"

enum cg_direction {
    CG_UNTOLD,
    CG_PERHAPS_UNUSED, /* untold, and in a large struct, whose padding holds old addresses */
    CG_UNUSED,
    CG_READS,
    CG_WRITES,
};

enum cg_action {
    CG_COMPUTES,
    CG_REDUCES,
    CG_FILLS,
    CG_COPIES, /* values stay as they are but for their type: copies, casts, gathers, joins */
};

struct cg_access {
    uint64_t address;
    enum cg_direction direction;
    enum cg_action action;
    enum cg_element type;
    uint64_t count;      /* of elements; 0 if unknown */
    uint64_t bytes;      /* that a copy or a set spans */
    uint64_t row_length; /* each result depends on the same row of the input alone; else 0 */
    uint64_t fill;       /* the bits of one element, of `fill_size` bytes if that is not 0 */
    unsigned fill_size;
    unsigned pair;      /* in lists of tensors, an input belongs to the output of the same number */
    bool is_contiguous; /* and element by element in step with the other buffers */
    bool is_partial;    /* it writes only some of the elements in its reach */
    bool is_index;      /* it only says which values are copied */
    bool may_cast;
    bool may_add;  /* to what was there, as a matrix product does if beta is not 0 */
    bool is_first; /* nothing had used the buffer before; only the search for a writer tells */
    bool is_guess; /* the direction is inferred */
};

/* The bytes from its address to the end of its reach, or 0. `type` stands in for an unknown one. */
static inline uint64_t cg_access_extent(const struct cg_access *access, enum cg_element type)
{
    if (access->bytes || !access->is_contiguous)
        return access->bytes;
    return access->count * cg_element_size(access->type ? access->type : type);
}

#endif
