#include "preload/report/kernel_json.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "preload/state/pointers.h"

#define BRIEF_STRUCT_BYTES 64

/* Without its type, which the helper reads from the kernel's name. No bit is lost. */
static cJSON *scalar_json(const unsigned char *bytes, uint32_t size)
{
    uint64_t word = 0;

    memcpy(&word, bytes, size);
    if (size == 8 && cg_could_be_address(word))
        return cg_json_hex(word);
    return cg_json_signed(size == 4 ? (int32_t)word : (int64_t)word);
}

static cJSON *param_json(const struct cg_launch *launch, uint32_t index,
                         struct cg_kernel_param param, bool is_full)
{
    const unsigned char *bytes = launch->params + param.offset;
    cJSON *json = cg_json_object();
    struct cg_text digits = {0};

    cg_json_set(json, "index", cg_json_unsigned(index));
    cg_json_set(json, "size", cg_json_unsigned(param.size));
    if (param.offset + param.size > launch->captured)
        return json;
    if (param.size && param.size <= 8 && !(param.size & (param.size - 1))) {
        cg_json_set(json, "value", scalar_json(bytes, param.size));
    } else {
        cg_text_hex(&digits, bytes, is_full ? param.size : CG_MIN(param.size, BRIEF_STRUCT_BYTES));
        cg_json_set(json, "bytes", cg_json_string(cg_text_string(&digits)));
        cg_text_free(&digits);
    }
    return json;
}

cJSON *cg_kernel_json(const struct cg_launch *launch, bool is_full)
{
    const struct cg_kernel *kernel = launch->kernel;
    cJSON *json = cg_json_object();

    cg_json_set(json, "name", cg_json_string(kernel->name));
    if (launch->grid[0] || launch->block[0]) {
        cg_json_set(json, "grid", cg_json_triple(launch->grid));
        cg_json_set(json, "block", cg_json_triple(launch->block));
        cg_json_set(json, "shared_bytes", cg_json_unsigned(launch->shared_bytes));
    }
    if (!kernel->has_layout && !launch->captured)
        return json;

    cJSON *params = cg_json_list(json, "params");
    if (!kernel->has_layout)
        cg_json_push(params,
                     param_json(launch, 0, (struct cg_kernel_param){0, launch->captured}, is_full));
    for (uint32_t i = 0; i < kernel->param_count; i++)
        cg_json_push(params, param_json(launch, i, kernel->params[i], is_full));
    return json;
}
