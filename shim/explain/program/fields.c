#include "explain/program/fields.h"

#include "explain/describe/argument.h"
#include "explain/describe/event.h"
#include "explain/memory/torch_structs.h"

/* A struct of one word has a `value` in place of `bytes`. */
static uint64_t bits_of(const cJSON *param, uint64_t offset, unsigned size)
{
    uint64_t word = cg_json_word(param, "value");

    if (!cg_json_get(param, "value"))
        return cg_param_field(param, offset, size);
    return size == sizeof word ? word : (uint32_t)(offset ? word >> 32 : word);
}

static cJSON *value_of(const cJSON *param, const cJSON *field)
{
    unsigned size = (unsigned)cg_json_word(field, "size");
    uint64_t bits = bits_of(param, cg_json_word(field, "offset"), size);

    if (cg_json_is(field, "kind", "pointer"))
        return cg_json_hex(bits);
    if (cg_json_is(field, "kind", "unsigned"))
        return cg_json_unsigned(bits);
    if (cg_json_is(field, "kind", "signed"))
        return cg_json_signed(cg_element_integer(size == 4 ? CG_INT32 : CG_INT64, bits));
    return size == 4 ? cg_json_float((float)cg_element_number(CG_FLOAT32, bits))
                     : cg_json_double(cg_element_number(CG_FLOAT64, bits));
}

static void add_field(cJSON *param, const cJSON *declared)
{
    cJSON *field = cg_json_push(cg_json_list(param, "fields"), cg_json_copy(declared));
    struct cg_text name = {0};

    cg_page_parameter(&(struct cg_page){.text = &name}, param);
    cg_text_printf(&name, "%s", cg_json_words(declared, "name"));
    cg_json_set(field, "name", cg_json_string(name.data));
    cg_json_set(field, "value", value_of(param, field));
    cg_text_free(&name);
}

void cg_fields_set(cJSON *call, const cJSON *layout)
{
    CG_JSON_EACH (param, cg_json_get(cg_json_get(call, "kernel"), "params"))
        if (cg_json_get(param, "bytes") || cg_json_get(param, "value"))
            CG_JSON_EACH (declared, cg_json_at(layout, cg_json_word(param, "index")))
                add_field(param, declared);
    CG_JSON_EACH (buffer, cg_json_get(call, "buffers"))
        cg_json_set(buffer, "parameter",
                    cg_json_copy(cg_json_get(cg_argument_field(buffer, call), "name")));
}

static void add_null(cJSON *call, const cJSON *param, const cJSON *field)
{
    cJSON *buffer = cg_json_push(cg_json_list(call, "buffers"), cg_json_object());

    cg_json_set(buffer, "argument", cg_json_copy(cg_json_get(param, "index")));
    cg_json_set(buffer, "field_offset", cg_json_hex(cg_json_word(field, "offset")));
    cg_json_set(buffer, "parameter", cg_json_copy(cg_json_get(field, "name")));
    cg_json_set(buffer, "address", cg_json_hex(0));
    cg_json_set(buffer, "memory", cg_json_string("null"));
}

void cg_fields_explain_null(cJSON *event)
{
    cJSON *call = cg_first_blamed(event);
    cJSON *address = cg_cause_part(event, "address");
    int listed = cg_json_length(cg_json_get(call, "buffers"));

    if (!cg_json_is(address, "place", "null") &&
        !cg_json_is(cg_argument_buffer(address, call), "memory", "null"))
        return;
    CG_JSON_EACH (param, cg_json_get(cg_json_get(call, "kernel"), "params"))
        CG_JSON_EACH (field, cg_json_get(param, "fields"))
            if (cg_json_is(field, "kind", "pointer") && !cg_json_word(field, "value"))
                add_null(call, param, field);
    if (cg_json_length(cg_json_get(call, "buffers")) == listed)
        return;
    /* Structs often have a pointer that is not used, so a null one is no more than a suspect. */
    cg_json_set(address, "place", cg_json_string("null"));
    cg_json_remove(address, "argument");
    cg_json_remove(address, "field_offset");
}
