/* The types of a tensor's elements. A value is passed around as its bits, zero-extended. */
#ifndef CG_EXPLAIN_MEMORY_ELEMENT_H
#define CG_EXPLAIN_MEMORY_ELEMENT_H

#include <stdbool.h>
#include <stdint.h>

enum cg_element {
    CG_NO_ELEMENT,
    CG_BOOL,
    CG_UINT8,
    CG_INT8,
    CG_INT16,
    CG_INT32,
    CG_INT64,
    CG_FLOAT16,
    CG_BFLOAT16,
    CG_FLOAT32,
    CG_FLOAT64,
};

/* By how a C++ type starts, as in "long const*" or "c10::Half, 4>". Accepts NULL. */
enum cg_element cg_element_of_type(const char *type);

/* As PyTorch spells them. */
const char *cg_element_name(enum cg_element element);

/* 0 for CG_NO_ELEMENT. */
unsigned cg_element_size(enum cg_element element);

static inline bool cg_element_is_float(enum cg_element element)
{
    return element >= CG_FLOAT16;
}

uint64_t cg_element_load(enum cg_element element, const void *bytes);
int64_t cg_element_integer(enum cg_element element, uint64_t bits);

/* Of any type. */
double cg_element_number(enum cg_element element, uint64_t bits);

#endif
