#include "preload/report/kernel_json.h"

#include <stdlib.h>
#include <string.h>

#include "explain/signature.h"
#include "preload/stack/demangle.h"
#include "preload/state/pointers.h"

#define BRIEF_NAME_LIMIT 400
#define BRIEF_STRUCT_BYTES 64

static cJSON *shape_json(const uint32_t shape[3])
{
    cJSON *list = cg_json_array();

    for (int i = 0; i < 3; i++)
        cg_json_push(list, cg_json_unsigned(shape[i]));
    return list;
}

static cJSON *bytes_json(const unsigned char *bytes, size_t size, bool is_full)
{
    struct cg_text digits = {0};

    for (size_t i = 0; i < size && (is_full || i < BRIEF_STRUCT_BYTES); i++)
        cg_text_append(
            &digits, (char[]){"0123456789abcdef"[bytes[i] >> 4], "0123456789abcdef"[bytes[i] & 15]},
            2);

    cJSON *json = cg_json_string(cg_text_string(&digits));
    cg_text_free(&digits);
    return json;
}

/* `type` is empty if the name does not give it, as with Triton's and extern "C" kernels. */
static cJSON *scalar_json(const unsigned char *bytes, uint32_t size, const char *type)
{
    union {
        uint64_t word;
        int32_t narrow;
        float single;
        double wide;
    } value = {0};

    memcpy(&value, bytes, size);
    if (strcmp(type, "float") == 0)
        return cg_json_float(value.single);
    if (strcmp(type, "double") == 0)
        return cg_json_double(value.wide);
    if (strchr(type, '*') ||
        (size == 8 && !strstr(type, "long") && cg_could_be_address(value.word)))
        return cg_json_hex(value.word);
    if (size < 4 || strncmp(type, "unsigned", 8) == 0)
        return cg_json_unsigned(value.word);
    return cg_json_signed(size == 4 ? value.narrow : (int64_t)value.word);
}

static cJSON *param_json(const struct cg_launch *launch, uint32_t index,
                         struct cg_kernel_param param, const char *type, bool is_full)
{
    const unsigned char *bytes = launch->params + param.offset;
    bool is_scalar = param.size && param.size <= 8 && !(param.size & (param.size - 1));
    cJSON *json = cg_json_object();

    cg_json_set(json, "index", cg_json_unsigned(index));
    cg_json_set(json, "size", cg_json_unsigned(param.size));
    if (is_full && *type)
        cg_json_set(json, "type", cg_json_string(type));
    if (param.offset + param.size > launch->captured)
        return json;
    if (is_scalar)
        cg_json_set(json, "value", scalar_json(bytes, param.size, type));
    else
        cg_json_set(json, "bytes", bytes_json(bytes, param.size, is_full));
    return json;
}

/* Where the types start, if the name lists as many as the driver does. */
static const char *matching_types(const char *name, uint32_t count)
{
    const char *start = name ? cg_signature_params(name) : NULL;
    uint32_t listed = 0;

    for (const char *at = start; at && (at = cg_signature_next(at));)
        listed++;
    return listed == count ? start : NULL;
}

static cJSON *params_json(const struct cg_launch *launch, const char *name, bool is_full)
{
    const struct cg_kernel *kernel = launch->kernel;
    const char *at = matching_types(name, kernel->param_count);

    if (!kernel->has_layout && !launch->captured)
        return NULL;

    cJSON *list = cg_json_array();
    if (!kernel->has_layout)
        cg_json_push(list, param_json(launch, 0, (struct cg_kernel_param){0, launch->captured}, "",
                                      is_full));
    for (uint32_t i = 0; i < kernel->param_count; i++) {
        const char *end = at ? cg_signature_next(at) : NULL;
        struct cg_text type = {0};

        if (end) {
            at += 1 + (at[1] == ' ');
            cg_text_append(&type, at, (size_t)(end - at));
        }
        cg_json_push(list,
                     param_json(launch, i, kernel->params[i], cg_text_string(&type), is_full));
        cg_text_free(&type);
        at = end;
    }
    return list;
}

cJSON *cg_kernel_json(const struct cg_launch *launch, bool is_full)
{
    char *name = launch->kernel->name ? cg_demangle(launch->kernel->name) : NULL;
    struct cg_text brief = {0};
    cJSON *json = cg_json_object();

    if (name && !is_full)
        cg_text_printable(&brief, name, BRIEF_NAME_LIMIT);
    cg_json_set(json, "name", cg_json_string(brief.length ? brief.data : name));
    if (launch->grid[0] || launch->block[0]) {
        cg_json_set(json, "grid", shape_json(launch->grid));
        cg_json_set(json, "block", shape_json(launch->block));
        cg_json_set(json, "shared_bytes", cg_json_unsigned(launch->shared_bytes));
    }
    cg_json_set(json, "params", params_json(launch, name, is_full));
    cg_text_free(&brief);
    free(name);
    return json;
}
