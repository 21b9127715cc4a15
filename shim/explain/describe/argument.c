#include "explain/describe/argument.h"

#include <string.h>

#include "explain/describe/blamed.h"
#include "explain/describe/buffer_row.h"
#include "explain/describe/tensor.h"

#define VALUE_LIMIT 32
#define MOST_SCALARS 8

bool cg_argument_is(const cJSON *part, const cJSON *buffer)
{
    return cg_json_get(part, "argument") && !cg_json_get(part, "scalar") &&
           cg_json_word(part, "argument") == cg_json_word(buffer, "argument") &&
           strcmp(cg_json_words(part, "argument"), cg_json_words(buffer, "argument")) == 0 &&
           strcmp(cg_json_words(part, "field_offset"), cg_json_words(buffer, "field_offset")) == 0;
}

const cJSON *cg_argument_buffer(const cJSON *part, const cJSON *call)
{
    CG_JSON_EACH (buffer, cg_telling_buffers(call))
        if (cg_argument_is(part, buffer))
            return buffer;
    return NULL;
}

static const cJSON *param_of(const cJSON *part, const cJSON *call)
{
    const cJSON *params = cg_json_get(cg_json_get(call, "kernel"), "params");

    return cg_json_get(part, "argument") && !cg_json_text(part, "argument")
               ? cg_json_at(params, cg_json_word(part, "argument"))
               : NULL;
}

const cJSON *cg_argument_field(const cJSON *part, const cJSON *call)
{
    CG_JSON_EACH (field, cg_json_get(param_of(part, call), "fields"))
        if (cg_json_is(field, "kind", "pointer") &&
            cg_json_word(field, "offset") == cg_json_word(part, "field_offset"))
            return field;
    return NULL;
}

static const char *parameter_of(const cJSON *part, const cJSON *call)
{
    const cJSON *field = cg_argument_field(part, call);

    if (!field && (cg_json_text(part, "argument") || cg_json_get(part, "field_offset")))
        return cg_buffer_parameter(part);
    return cg_json_text(field ? field : param_of(part, call), "name");
}

const char *cg_argument_name(const cJSON *part, const cJSON *call, const cJSON *tensor)
{
    static const char *const generated[] = {"triton_poi_", "triton_red_", "triton_per_",
                                            "triton_tem_"};
    const char *parameter = parameter_of(part, call);
    bool is_foreign = cg_library_call(call) ||
                      CG_CONTAINS_ANY(cg_json_text(cg_json_get(call, "kernel"), "name"), generated);

    return cg_json_text(tensor, "name") && (!parameter || is_foreign) ? cg_json_text(tensor, "name")
                                                                      : parameter;
}

static void append_name(struct cg_page *page, const char *name, uint64_t index)
{
    if (name)
        cg_page_name(page, name);
    else
        cg_text_printf(page->text, "argument %lu", index);
}

void cg_page_argument(struct cg_page *page, const cJSON *part, const cJSON *call)
{
    const char *name =
        cg_argument_name(part, call, cg_json_get(cg_argument_buffer(part, call), "tensor"));

    append_name(page, name, cg_json_word(part, "argument"));
    if (!name && cg_json_get(part, "field_offset"))
        cg_text_printf(page->text, "'s pointer at byte %lu", cg_json_word(part, "field_offset"));
}

void cg_page_parameter(struct cg_page *page, const cJSON *param)
{
    append_name(page, cg_json_text(param, "name"), cg_json_word(param, "index"));
}

bool cg_param_is_buffer(const cJSON *param, const cJSON *call)
{
    CG_JSON_EACH (buffer, cg_json_get(call, "buffers"))
        if (cg_json_number(buffer, "argument", -1) == cg_json_number(param, "index", -1))
            return true;
    return false;
}

bool cg_param_equals_scalar(const cJSON *param, const cJSON *value)
{
    return cg_json_get(value, "scalar") && !cg_json_text(value, "argument") &&
           !cg_json_get(param, "hidden") &&
           cg_json_word(param, "index") != cg_json_word(value, "argument") &&
           cg_json_word(param, "value") == cg_json_word(value, "scalar");
}

static bool is_scalar(const cJSON *param, const cJSON *call)
{
    /* An empty functor takes one byte, which holds nothing. */
    return !cg_param_is_buffer(param, call) && cg_json_get(param, "value") &&
           !cg_json_get(param, "hidden") && !cg_json_get(param, "fields") &&
           cg_json_number(param, "size", 0) >= 4;
}

/* Of a parameter or a field. `place` counts from 0. */
static void append_scalar(struct cg_page *page, const cJSON *scalar, int place)
{
    const cJSON *value = cg_json_get(scalar, "value");

    if (place >= MOST_SCALARS)
        return;
    if (!place)
        cg_page_row(page, "values");
    cg_text_printf(page->text, place ? ", " : "");
    if (cg_json_text(scalar, "name")) {
        cg_page_name(page, cg_json_text(scalar, "name"));
        cg_text_printf(page->text, " = ");
    } else {
        cg_text_printf(page->text,
                       place ? "%.0f: " : "argument %.0f: ", cg_json_number(scalar, "index", -1));
    }
    if (value->valuestring)
        cg_text_printable(page->text, value->valuestring, VALUE_LIMIT);
    else
        cg_text_printf(page->text, "%.15g", value->valuedouble);
}

void cg_scalars_row(struct cg_page *page, const cJSON *call)
{
    const cJSON *params = cg_json_get(cg_json_get(call, "kernel"), "params");
    int count = 0;

    CG_JSON_EACH (param, params)
        if (is_scalar(param, call))
            append_scalar(page, param, count++);
    CG_JSON_EACH (param, params)
        CG_JSON_EACH (field, cg_json_get(param, "fields"))
            if (cg_json_get(field, "value") && !cg_json_is(field, "kind", "pointer"))
                append_scalar(page, field, count++);
}

void cg_module_row(struct cg_page *page, const cJSON *call)
{
    const cJSON *module = cg_json_get(call, "module");

    if (!cg_json_text(module, "path"))
        return;
    cg_page_row(page, "module");
    cg_page_name(page, cg_json_text(module, "path"));
    cg_text_printf(page->text, "  (");
    cg_page_name(page, cg_json_words(module, "class"));
    cg_text_printf(page->text, cg_json_get(module, "inferred") ? "; inferred)" : ")");
}
