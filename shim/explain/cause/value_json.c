#include "explain/cause/value_json.h"

#include "base/util.h"
#include "explain/cause/address.h"
#include "explain/cause/story.h"

static cJSON *number_json(enum cg_element element, uint64_t bits)
{
    double number = cg_element_number(element, bits);

    if (!cg_element_is_float(element))
        return cg_json_signed(cg_element_integer(element, bits));
    return element == CG_FLOAT64 ? cg_json_double(number) : cg_json_float((float)number);
}

static cJSON *add_item(cJSON *json, uint64_t start, enum cg_element element,
                       struct cg_offender offender, bool has_room)
{
    cJSON *item = cg_json_push(cg_json_list(json, "items"), cg_json_object());

    cg_json_set(item, "address", cg_json_hex(offender.address));
    cg_json_set(item, "offset",
                cg_json_unsigned((offender.address - start) / cg_element_size(element)));
    if (has_room)
        cg_json_set(item, "value", number_json(element, offender.bits));
    return item;
}

static void set_position(cJSON *item, const struct cg_check *check, uint64_t address)
{
    const struct cg_operand *operand = &check->operand;
    cJSON *position = cg_json_list(item, "position");
    uint64_t rest = address - operand->address;

    for (int i = 0; i < operand->dims; rest %= operand->shape[i++].stride) {
        uint64_t index = rest / operand->shape[i].stride;

        if (operand->dims == 1 && check->row_length && check->row_length < operand->shape->size) {
            cg_json_push(position, cg_json_unsigned(index / check->row_length));
            index %= check->row_length;
        }
        cg_json_push(position, cg_json_unsigned(index));
    }
    if (!operand->dims)
        cg_json_push(position, cg_json_unsigned(0));
}

static bool fills_one_row(const struct cg_bad_value *found)
{
    const struct cg_operand *operand = &found->check.operand;
    uint64_t row_bytes = found->check.row_length * cg_element_size(operand->element);

    return found->count > 1 && found->count == found->check.row_length &&
           found->count < operand->shape->size && operand->dims == 1 &&
           (found->offenders->address - operand->address) / row_bytes ==
               (found->last_address - operand->address) / row_bytes;
}

cJSON *cg_checked_value_json(const struct cg_bad_value *found, const cJSON *call, int room)
{
    static const char *const subjects[] = {"index",      "id",          "label",
                                           "bag-offset", "probability", "unit-interval",
                                           "checked",    "repeats",     "mask"};
    const struct cg_check *check = &found->check;
    cJSON *json = cg_json_object();

    cg_json_set(json, "subject", cg_json_string(subjects[check->subject]));
    cg_json_set(json, "proven", cg_json_bool(found->is_proven));
    CG_JSON_EACH (buffer, cg_json_get(call, "buffers"))
        if (check->operand.address && cg_json_word(buffer, "address") == check->operand.address &&
            !cg_json_get(json, "argument"))
            cg_argument_set(json, buffer);
    if (check->subject >= CG_REPEATS) {
        cg_json_set(json, "expected", cg_json_signed(check->bound));
        cg_json_set(json, "sum", room ? cg_json_signed((int64_t)found->offenders->bits) : NULL);
        return json;
    }
    cg_json_set(json, "type", cg_json_string(cg_element_name(check->operand.element)));
    if (check->subject < CG_PROBABILITY)
        cg_json_set(json, check->subject == CG_BAG_OFFSET ? "ids" : "bound",
                    cg_json_signed(check->bound));
    if (check->has_ignored)
        cg_json_set(json, "ignored", cg_json_signed(check->ignored));
    cg_json_set(json, "count", cg_json_unsigned(found->count));
    if (found->total)
        cg_json_set(json, "total", cg_json_unsigned(found->total));
    cg_json_flag(json, "cut", found->is_cut);
    cg_json_flag(json, "whole_row", fills_one_row(found));
    if (found->fell_from && room > 1) {
        cg_json_set(json, "previous", cg_json_signed(found->fell_from));
        room--;
    }
    for (int i = 0; i < CG_MIN(found->listed, CG_MAX(room, 1)); i++)
        set_position(add_item(json, check->operand.address, check->operand.element,
                              found->offenders[i], room),
                     check, found->offenders[i].address);
    /* A story would give values away. */
    if (room >= found->listed)
        cg_story_of_all(json, found);
    return json;
}

cJSON *cg_lead_json(const struct cg_lead *lead, int room)
{
    cJSON *json = cg_json_object();

    cg_json_set(json, "subject",
                cg_json_string(lead->is_count ? "count"
                               : lead->base   ? "offset"
                                              : "pointer"));
    cg_json_set(json, "proven", cg_json_bool(false));
    if (lead->is_scalar) {
        cg_json_set(json, "argument",
                    lead->source->string ? cg_json_string(lead->source->string)
                                         : cg_json_unsigned(cg_json_word(lead->source, "index")));
        cg_json_set(json, "scalar", cg_json_signed((int64_t)lead->bits));
    } else {
        cJSON *item = add_item(json, cg_json_word(lead->source, "address"), lead->element,
                               (struct cg_offender){lead->address, lead->bits}, room);

        cg_argument_set(json, lead->source);
        cg_json_set(json, "type", cg_json_string(cg_element_name(lead->element)));
        cg_json_push(cg_json_list(item, "position"),
                     cg_json_unsigned(cg_json_word(item, "offset")));
        if (room && !lead->base)
            cg_json_set(item, "value", cg_json_hex(lead->bits));
    }
    /* With the distance, the step would give the value away too. */
    if (lead->base && (room || lead->is_scalar)) {
        cg_json_set(json, "step", cg_json_unsigned(lead->step));
        cg_story_of(json, lead->element, lead->bits, 0);
    }
    return json;
}
