#include "preload/report/args_json.h"

#include <stdio.h>
#include <string.h>

#include "preload/state/objects.h"

/* An attention graph has a few hundred; this only stops a runaway. */
#define MOST_DESCRIPTORS 4096

struct decoder {
    int depth_left;
    int descriptors_left;
};

static cJSON *arg_json(struct decoder *decoder, const struct cg_record *record, int index);

static cJSON *value_json(const struct cg_type *type, const unsigned char *bytes);

static uint64_t load(const unsigned char *bytes, size_t size)
{
    uint64_t value = 0;

    memcpy(&value, bytes, size);
    return value;
}

static int64_t load_signed(const unsigned char *bytes, size_t size)
{
    unsigned spare = 64 - 8 * (unsigned)size;

    return (int64_t)(load(bytes, size) << spare) >> spare;
}

static cJSON *float_json(const unsigned char *bytes, size_t size)
{
    float single;
    double wide;

    if (size == sizeof single) {
        memcpy(&single, bytes, size);
        return cg_json_float(single);
    }
    memcpy(&wide, bytes, sizeof wide);
    return cg_json_double(wide);
}

static cJSON *enum_json(const struct cg_type *type, int64_t value)
{
    const struct cg_member *member = cg_type_enumerator(type, value);

    return member ? cg_json_string(member->name) : cg_json_signed(value);
}

static cJSON *list_json(const struct cg_type *element, const unsigned char *bytes, size_t count)
{
    cJSON *list = cg_json_array();

    for (size_t i = 0; i < count; i++)
        cg_json_push(list, value_json(element, bytes + i * element->size));
    return list;
}

static cJSON *struct_json(const struct cg_type *type, const unsigned char *bytes)
{
    cJSON *object = cg_json_object();

    for (const struct cg_member *field = type->members; field < type->members + type->member_count;
         field++)
        cg_json_set(object, field->name, value_json(&cg_types[field->type], bytes + field->value));
    return object;
}

static cJSON *value_json(const struct cg_type *type, const unsigned char *bytes)
{
    switch (type->kind) {
    case CG_TYPE_SIGNED:
    case CG_TYPE_CHAR:
        return cg_json_signed(load_signed(bytes, type->size));
    case CG_TYPE_UNSIGNED:
        return cg_json_unsigned(load(bytes, type->size));
    case CG_TYPE_FLOAT:
        return float_json(bytes, type->size);
    case CG_TYPE_ENUM:
        return enum_json(type, load_signed(bytes, type->size));
    case CG_TYPE_POINTER:
    case CG_TYPE_HANDLE:
    case CG_TYPE_OBJECT:
        return cg_json_hex(load(bytes, type->size));
    case CG_TYPE_STRUCT:
        return struct_json(type, bytes);
    case CG_TYPE_ARRAY:
        return cg_types[type->element].size ? list_json(&cg_types[type->element], bytes,
                                                        type->size / cg_types[type->element].size)
                                            : NULL;
    default:
        return NULL;
    }
}

static void add_attribute(struct decoder *decoder, cJSON *json, const struct cg_record *setter)
{
    const struct cg_function *function = setter->function;
    int key = cg_role_index(function, CG_ROLE_KEY);
    const struct cg_member *name =
        cg_type_enumerator(&cg_types[function->params[key].type], (int64_t)setter->args[key]);
    char number[32];

    snprintf(number, sizeof number, "attribute %d", (int)setter->args[key]);
    cg_json_set(json, name ? name->name : number,
                arg_json(decoder, setter, cg_role_index(function, CG_ROLE_VALUE)));
}

static void add_setter(struct decoder *decoder, cJSON *json, struct cg_setting setting)
{
    const struct cg_record *setter = setting.record;
    const struct cg_function *function = setter->function;
    /* cuBLAS calls the argument of each of its switches `mode`; those go by the setter's name. */
    bool is_switch = function->api == CG_API_CUBLAS && function->param_count == 2;

    if (function->effect == CG_EFFECT_DERIVE) {
        cg_json_set(json, "derived_from", arg_json(decoder, setter, 0));
        return;
    }
    if (cg_role_index(function, CG_ROLE_KEY) >= 0) {
        add_attribute(decoder, json, setter);
        return;
    }
    for (int i = 0; i < function->param_count; i++) {
        const struct cg_param *param = &function->params[i];
        const char *name = is_switch ? function->name + strlen("cublasSet") : param->name;

        if (!cg_is_subject(function, i) && cg_types[param->element].kind != CG_TYPE_OBJECT)
            cg_json_set(json, strcmp(name, "handle") ? name : "library_handle",
                        arg_json(decoder, setter, i));
    }
}

static cJSON *object_json(struct decoder *decoder, struct cg_object_ref ref)
{
    if (!ref.object || decoder->depth_left <= 0 || decoder->descriptors_left-- <= 0)
        return cg_json_hex(ref.handle);

    cJSON *json = cg_json_object();
    cg_json_set(json, "handle", cg_json_hex(ref.handle));
    cg_json_flag(json, "destroyed", ref.object->is_destroyed);
    decoder->depth_left--;
    for (uint16_t i = 0; i < ref.object->count; i++)
        add_setter(decoder, json, ref.object->settings[i]);
    decoder->depth_left++;
    return json;
}

static cJSON *element_json(struct decoder *decoder, const struct cg_capture *capture, size_t index)
{
    if (capture->type->kind == CG_TYPE_OBJECT)
        return object_json(decoder, ((const struct cg_object_ref *)capture->data)[index]);
    return value_json(capture->type, capture->data + index * capture->type->size);
}

static cJSON *arg_json(struct decoder *decoder, const struct cg_record *record, int index)
{
    const struct cg_param *param = &record->function->params[index];
    const struct cg_capture *capture = cg_record_capture(record, index);
    const struct cg_type *type = &cg_types[param->type];

    if (!capture)
        return type->kind == CG_TYPE_STRUCT
                   ? NULL
                   : value_json(type, (const unsigned char *)&record->args[index]);
    if (param->capture == CG_CAPTURE_STRING)
        return cg_json_string((const char *)capture->data);
    /* An attribute with one value reads better without brackets; dimensions keep theirs. */
    if (capture->count == 1 && (!param->count_arg || param->type_arg))
        return element_json(decoder, capture, 0);

    cJSON *list = cg_json_array();
    for (uint32_t i = 0; i < capture->count; i++)
        cg_json_push(list, element_json(decoder, capture, i));
    if (capture->is_cut)
        cg_json_push(list, cg_json_string("..."));
    return list;
}

cJSON *cg_args_json(const struct cg_record *record, bool is_deep)
{
    struct decoder decoder = {is_deep ? UINT8_MAX : 1, MOST_DESCRIPTORS};
    cJSON *args = cg_json_object();

    for (int i = 0; i < record->function->param_count; i++)
        cg_json_set(args, record->function->params[i].name, arg_json(&decoder, record, i));
    return args;
}
