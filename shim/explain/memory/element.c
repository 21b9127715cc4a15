#include "explain/memory/element.h"

#include <math.h>
#include <string.h>

#include "base/util.h"

static const struct {
    const char *name;
    unsigned size;
} elements[] = {
    {"unknown", 0}, {"bool", 1},    {"uint8", 1},    {"int8", 1},    {"int16", 2},   {"int32", 4},
    {"int64", 8},   {"float16", 2}, {"bfloat16", 2}, {"float32", 4}, {"float64", 8},
};

enum cg_element cg_element_of_type(const char *type)
{
    static const struct {
        const char *name;
        enum cg_element element;
    } types[] = {
        {"bool", CG_BOOL},
        {"unsigned char", CG_UINT8},
        {"signed char", CG_INT8},
        {"char", CG_INT8},
        {"short", CG_INT16},
        {"unsigned short", CG_INT16},
        {"int", CG_INT32},
        {"unsigned int", CG_INT32},
        {"long", CG_INT64},
        {"unsigned long", CG_INT64},
        {"__half", CG_FLOAT16},
        {"c10::Half", CG_FLOAT16},
        {"__nv_bfloat16", CG_BFLOAT16},
        {"c10::BFloat16", CG_BFLOAT16},
        {"float", CG_FLOAT32},
        {"double", CG_FLOAT64},
    };

    for (size_t i = 0; type && i < CG_COUNT(types); i++) {
        size_t length = strlen(types[i].name);

        if (strncmp(type, types[i].name, length) == 0 && strchr(" *,>)", type[length]))
            return types[i].element;
    }
    return CG_NO_ELEMENT;
}

const char *cg_element_name(enum cg_element element)
{
    return elements[element].name;
}

unsigned cg_element_size(enum cg_element element)
{
    return elements[element].size;
}

uint64_t cg_element_load(enum cg_element element, const void *bytes)
{
    uint64_t bits = 0;

    memcpy(&bits, bytes, elements[element].size);
    return bits;
}

int64_t cg_element_integer(enum cg_element element, uint64_t bits)
{
    unsigned spare = element > CG_UINT8 ? 64 - 8 * elements[element].size : 0;

    return (int64_t)(bits << spare) >> spare;
}

static double half_number(uint64_t bits)
{
    unsigned exponent = bits >> 10 & 31;
    unsigned fraction = bits & 1023;
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? (1024 + fraction) * 0x1p-25 * (1 << exponent)
                                 : fraction * 0x1p-24;

    return bits >> 15 ? -size : size;
}

double cg_element_number(enum cg_element element, uint64_t bits)
{
    union {
        uint64_t bits;
        float single;
        double wide;
    } value = {element == CG_BFLOAT16 ? bits << 16 : bits};

    if (!cg_element_is_float(element))
        return (double)cg_element_integer(element, bits);
    return element == CG_FLOAT16   ? half_number(bits)
           : element == CG_FLOAT64 ? value.wide
                                   : value.single;
}
