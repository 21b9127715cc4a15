#include "preload/rules/cudnn_tensor.h"

#include <stdio.h>

#include "preload/rules/findings.h"

/* More than any address space holds, and far from overflowing when multiplied or added to. */
#define MOST_ELEMENTS ((cg_extent)1 << 100)

/* The least that an element takes; 0 for a type that is newer than the headers. */
static unsigned element_bits(cudnnDataType_t type)
{
    static const uint8_t bits[] = {
        [CUDNN_DATA_BOOLEAN] = 1,  [CUDNN_DATA_FP4_E2M1] = 4,      [CUDNN_DATA_INT4] = 4,
        [CUDNN_DATA_UINT4] = 4,    [CUDNN_DATA_INT8] = 8,          [CUDNN_DATA_UINT8] = 8,
        [CUDNN_DATA_INT8x4] = 8,   [CUDNN_DATA_UINT8x4] = 8,       [CUDNN_DATA_INT8x32] = 8,
        [CUDNN_DATA_FP8_E4M3] = 8, [CUDNN_DATA_FP8_E5M2] = 8,      [CUDNN_DATA_FP8_E8M0] = 8,
        [CUDNN_DATA_HALF] = 16,    [CUDNN_DATA_BFLOAT16] = 16,     [CUDNN_DATA_FLOAT] = 32,
        [CUDNN_DATA_INT32] = 32,   [CUDNN_DATA_UINT32] = 32,       [CUDNN_DATA_DOUBLE] = 64,
        [CUDNN_DATA_INT64] = 64,   [CUDNN_DATA_COMPLEX_FP32] = 64, [CUDNN_DATA_COMPLEX_FP64] = 128,
    };

    return (unsigned)type < CG_COUNT(bits) ? bits[type] : 0;
}

cg_extent cg_tensor_bytes(const struct cg_tensor *tensor)
{
    cg_extent elements = 1;

    for (int i = 0; i < tensor->rank; i++) {
        if (tensor->strides[i] < 0)
            return 1;
        elements += (cg_extent)(tensor->dims[i] - 1) * tensor->strides[i];
        elements = CG_MIN(elements, MOST_ELEMENTS);
    }
    return CG_MAX((elements * element_bits(tensor->type) + 7) >> 3, 1);
}

struct cg_dims cg_dims(const int64_t *dims, int count)
{
    struct cg_dims shown = {""};

    for (int i = 0, at = 0; i < count; i++)
        at += sprintf(shown.text + at, "%s%ld", i ? "x" : "", dims[i]);
    return shown;
}

void cg_text_tensor(struct cg_text *text, const struct cg_tensor *tensor)
{
    cg_text_printf(text, "%s %s with strides", cg_dims(tensor->dims, tensor->rank).text,
                   cg_enum_name("cudnnDataType_t", tensor->type));
    for (int i = 0; i < tensor->rank; i++)
        cg_text_printf(text, "%s %ld", i ? "," : "", tensor->strides[i]);
}

static void explain(struct cg_text *text, const void *tensor)
{
    cg_text_tensor(text, tensor);
}

void cg_tensor_check_buffer(struct cg_record *call, const struct cg_tensor *tensor,
                            uint64_t address, cg_extent bytes)
{
    cg_check_buffer(call, &(struct cg_buffer){.name = tensor->name,
                                              .address = address,
                                              .high = bytes,
                                              .explain = tensor->rank ? explain : NULL,
                                              .context = tensor});
}

bool cg_tensor_check_element_alignment(struct cg_record *call, const struct cg_tensor *tensor,
                                       uint64_t address)
{
    bool is_complex =
        tensor->type == CUDNN_DATA_COMPLEX_FP32 || tensor->type == CUDNN_DATA_COMPLEX_FP64;
    unsigned size = element_bits(tensor->type) / (is_complex ? 16 : 8);

    if (!tensor->rank || !size || cg_keeps(CG_RULE_CUDNN_MISALIGNED, !(address & (size - 1))))
        return true;
    cg_flag(call, CG_RULE_CUDNN_MISALIGNED,
            "%s (%#lx) is aligned to %lu, but %s needs %u bytes. Look for an offset that was "
            "counted in bytes rather than elements",
            tensor->name, address, address & -address,
            cg_enum_name("cudnnDataType_t", tensor->type), size);
    return false;
}
