#include "explain/memory/torch_structs.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"

/* An IntDivider holds the divisor, a magic number and a shift. */
#define DIVIDER_BYTES 12

uint64_t cg_param_field(const cJSON *param, uint64_t offset, unsigned size)
{
    const char *digits = cg_json_words(param, "bytes");
    uint64_t value = 0;

    if (offset + size > strlen(digits) / 2)
        return 0;
    for (const char *at = digits + 2 * (offset + size); size--; at -= 2)
        value = value << 8 | strtoul((char[]){at[-2], at[-1], '\0'}, NULL, 16);
    return value;
}

enum cg_element cg_template_element(const char *text, const char *name, int index,
                                    enum cg_element otherwise)
{
    const char *at = strstr(text, name);
    int depth = 0;

    for (at = at ? at + strlen(name) : ""; *at && index && depth >= 0; at++) {
        depth += (*at == '<') - (*at == '>');
        index -= *at == ',' && !depth;
    }
    return *at && !index ? cg_element_of_type(at + (*at == ' ')) : otherwise;
}

/* The data's pointer, then all sizes and all strides, which count elements and take `width`. */
static bool read_dims(struct cg_operand *operand, const cJSON *param, unsigned width, uint64_t room)
{
    operand->address = cg_param_field(param, 0, 8);
    for (int i = 0; i < operand->dims; i++) {
        operand->shape[i].size = cg_param_field(param, 8 + i * width, width);
        operand->shape[i].stride = cg_param_field(param, 8 + (room + i) * width, width) *
                                   cg_element_size(operand->element);
    }
    return operand->element && operand->dims;
}

bool cg_read_tensor_info(struct cg_operand *operand, const cJSON *param)
{
    const char *type = cg_json_words(param, "type");
    unsigned width = cg_element_size(cg_template_element(type, "TensorInfo<", 1, CG_NO_ELEMENT));
    uint64_t end = 8 + 2 * CG_MOST_DIMS * width;
    uint64_t dims = cg_param_field(param, end, 4);

    operand->element = cg_template_element(type, "TensorInfo<", 0, CG_NO_ELEMENT);
    operand->dims = dims <= CG_MOST_DIMS ? (int)dims : 0;
    return width && cg_json_word(param, "size") == end + 8 &&
           read_dims(operand, param, width, CG_MOST_DIMS);
}

bool cg_read_accessor(struct cg_operand *operand, const cJSON *param)
{
    const char *type = cg_json_words(param, "type");
    uint64_t size = cg_json_word(param, "size");

    /* Newer releases put two helper classes before the element type. */
    for (int i = 0; i < 3 && !operand->element; i++)
        operand->element = cg_template_element(type, "PackedTensorAccessor<", i, CG_NO_ELEMENT);
    operand->dims = size % 16 == 8 && size / 16 <= CG_MOST_DIMS ? (int)(size / 16) : 0;
    return strstr(type, ", long>") && read_dims(operand, param, 8, (uint64_t)operand->dims);
}

/* It has a count of dimensions, and for each a divider and a stride for every operand. */
uint64_t cg_after_offsets(uint64_t operands)
{
    return CG_ROUND_UP(4 + CG_MOST_DIMS * (DIVIDER_BYTES + 4 * operands), 8);
}

uint64_t cg_read_offset_calculator(struct cg_operand *operand, const cJSON *closure, int column,
                                   int columns, uint64_t count)
{
    const uint64_t strides = 4 + CG_MOST_DIMS * DIVIDER_BYTES;
    uint64_t dims = cg_param_field(closure, 0, 4);
    uint64_t product = 1;

    if (dims > CG_MOST_DIMS)
        return 0;
    operand->dims = (int)dims;
    for (int i = 0; i < operand->dims; i++) {
        uint64_t size = cg_param_field(closure, 4 + i * DIVIDER_BYTES, 4);
        uint64_t shift = cg_param_field(closure, 4 + i * DIVIDER_BYTES + 8, 4);

        if (shift > 31 || size > UINT64_C(1) << shift || 2 * size <= UINT64_C(1) << shift)
            return 0;
        operand->shape[i] =
            (struct cg_dim){size, cg_param_field(closure, strides + 4 * (i * columns + column), 4)};
        product *= size;
    }
    return product == count ? cg_after_offsets((uint64_t)columns) : 0;
}
