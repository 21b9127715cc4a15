#include "bundle/description.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "base/version.h"
#include "trace/image.h"

#define ADDRESS_LIMIT (UINT64_C(1) << 57)
#define MOST_MAPPED_BYTES (UINT64_C(4) << 40)

static const char *const kinds[] = {
    [CG_RANGE_DEVICE] = "device", [CG_RANGE_PINNED] = "pinned", [CG_RANGE_MANAGED] = "managed"};

static void set_number(cJSON *json, const char *key, uint64_t number)
{
    cg_json_set(json, key, cg_json_unsigned(number));
}

static cJSON *add_item(cJSON *json, const char *key)
{
    return cg_json_push(cg_json_list(json, key), cg_json_object());
}

static void describe_attributes(cJSON *json, const char *key,
                                const struct cg_bundle_attributes *attributes)
{
    for (size_t i = 0; i < attributes->count; i++) {
        cJSON *item = add_item(json, key);

        set_number(item, "id", attributes->items[i].id);
        cg_json_set(item, "value", cg_json_triple(attributes->items[i].value));
    }
}

static void describe_memory(cJSON *json, const struct cg_bundle *bundle)
{
    for (size_t i = 0; i < bundle->range_count; i++) {
        cJSON *item = add_item(json, "ranges");

        cg_json_set(item, "address", cg_json_hex(bundle->ranges[i].address));
        set_number(item, "size", bundle->ranges[i].size);
        cg_json_set(item, "kind", cg_json_string(kinds[bundle->ranges[i].kind]));
        cg_json_flag(item, "reached", bundle->ranges[i].is_reached);
    }
    for (size_t i = 0; i < bundle->block_count; i++) {
        cJSON *item = add_item(json, "blocks");

        cg_json_set(item, "address", cg_json_hex(bundle->blocks[i].address));
        set_number(item, "size", bundle->blocks[i].bytes.size);
        if (bundle->blocks[i].param != CG_NO_PARAM)
            set_number(item, "param", (uint64_t)bundle->blocks[i].param);
        set_number(item, "depth", (uint64_t)bundle->blocks[i].depth);
    }
    for (size_t i = 0; i < bundle->variable_count; i++) {
        cJSON *item = add_item(json, "variables");

        cg_json_set(item, "name", cg_json_string(bundle->variables[i].name));
        set_number(item, "offset", bundle->variables[i].offset);
        set_number(item, "size", bundle->variables[i].bytes.size);
    }
    set_number(json, "unsaved_bytes", bundle->unsaved_bytes);
}

cJSON *cg_bundle_describe(const struct cg_bundle *bundle)
{
    cJSON *json = cg_json_object();
    cJSON *gpu = cg_json_member(json, "gpu");
    cJSON *fault = cg_json_member(json, "fault");

    cg_json_set(json, "written_by", cg_json_string(CG_VERSION));
    cg_json_set(gpu, "name", cg_json_string(bundle->gpu.name));
    set_number(gpu, "major", (uint64_t)bundle->gpu.major);
    set_number(gpu, "minor", (uint64_t)bundle->gpu.minor);
    set_number(gpu, "driver", (uint64_t)bundle->gpu.driver);
    set_number(fault, "code", (uint64_t)bundle->fault.code);
    if (bundle->fault.has_address)
        cg_json_set(fault, "address", cg_json_hex(bundle->fault.address));
    set_number(json, "image_size", bundle->image.size);
    cg_json_set(json, "kernel", cg_json_string(bundle->kernel));
    cg_json_set(json, "grid", cg_json_triple(bundle->grid));
    cg_json_set(json, "block", cg_json_triple(bundle->block));
    set_number(json, "shared_bytes", bundle->shared_bytes);
    describe_attributes(json, "launch_attributes", &bundle->launch_attributes);
    describe_attributes(json, "function_attributes", &bundle->function_attributes);
    set_number(json, "stack_bytes", bundle->stack_bytes);
    set_number(json, "heap_bytes", bundle->heap_bytes);
    set_number(json, "params_size", bundle->param_bytes.size);
    for (size_t i = 0; i < bundle->param_count; i++) {
        cJSON *item = add_item(json, "params");

        set_number(item, "offset", bundle->params[i].offset);
        set_number(item, "size", bundle->params[i].size);
    }
    describe_memory(json, bundle);
    return json;
}

/* After a wrong field, reading goes on with a harmless value in its place. */
struct reading {
    const char *wrong;
    struct cg_bytes rest;
};

static bool require(struct reading *reading, bool holds, const char *key)
{
    if (!holds && !reading->wrong)
        reading->wrong = key;
    return holds;
}

/* A missing one is 0. */
static uint64_t take_number(struct reading *reading, const cJSON *json, const char *key,
                            uint64_t most)
{
    uint64_t number = cg_json_word(json, key);

    return require(reading, number <= most, key) ? number : 0;
}

static char *take_text(struct reading *reading, const cJSON *json, const char *key)
{
    require(reading, *cg_json_words(json, key), key);
    return strdup(cg_json_words(json, key));
}

static void take_triple(struct reading *reading, const cJSON *json, const char *key, uint32_t least,
                        uint32_t triple[3])
{
    for (int i = 0; i < 3; i++) {
        const cJSON *item = cg_json_at(cg_json_get(json, key), (uint64_t)i);

        if (require(reading,
                    item && item->type == cJSON_Number && item->valuedouble >= least &&
                        item->valuedouble <= UINT32_MAX,
                    key))
            triple[i] = (uint32_t)item->valuedouble;
    }
}

static struct cg_bytes take_part(struct reading *reading, const cJSON *json, const char *key)
{
    struct cg_bytes part = {reading->rest.data,
                            take_number(reading, json, key, reading->rest.size)};
    uint64_t padded = CG_MIN(CG_ROUND_UP(part.size, CG_BUNDLE_PART_ALIGNMENT), reading->rest.size);

    reading->rest = (struct cg_bytes){reading->rest.data + padded, reading->rest.size - padded};
    return part;
}

/* NULL if it is missing or too long. */
static const cJSON *take_list(struct reading *reading, const cJSON *json, const char *key, int most)
{
    const cJSON *list = cg_json_get(json, key);

    return require(reading, cg_json_length(list) <= most, key) ? list : NULL;
}

static void *room_for(const cJSON *list, size_t item_size)
{
    return calloc((size_t)cg_json_length(list) + 1, item_size);
}

static void take_attributes(struct reading *reading, const cJSON *json, const char *key,
                            struct cg_bundle_attributes *attributes)
{
    CG_JSON_EACH (item, take_list(reading, json, key, CG_BUNDLE_MOST_ATTRIBUTES)) {
        struct cg_bundle_attribute *attribute = &attributes->items[attributes->count++];

        attribute->id = (uint32_t)take_number(reading, item, "id", INT32_MAX);
        take_triple(reading, item, "value", 0, attribute->value);
    }
}

static void take_params(struct reading *reading, const cJSON *json, struct cg_bundle *bundle)
{
    const cJSON *list = take_list(reading, json, "params", CG_BUNDLE_MOST_PARAM_BYTES);
    uint64_t size = (bundle->param_bytes = take_part(reading, json, "params_size")).size;

    require(reading, size <= CG_BUNDLE_MOST_PARAM_BYTES, "params_size");
    bundle->params = room_for(list, sizeof *bundle->params);
    CG_JSON_EACH (item, list) {
        struct cg_bundle_param *param = &bundle->params[bundle->param_count++];

        param->offset = (uint32_t)take_number(reading, item, "offset", size);
        param->size = (uint32_t)take_number(reading, item, "size", size - param->offset);
    }
}

static void take_ranges(struct reading *reading, const cJSON *json, struct cg_bundle *bundle)
{
    const cJSON *list = take_list(reading, json, "ranges", CG_BUNDLE_MOST_ITEMS);
    uint64_t end = CG_BUNDLE_PAGE;
    uint64_t total = 0;

    bundle->ranges = room_for(list, sizeof *bundle->ranges);
    CG_JSON_EACH (item, list) {
        struct cg_bundle_range *range = &bundle->ranges[bundle->range_count++];

        range->address = take_number(reading, item, "address", ADDRESS_LIMIT);
        range->size = take_number(reading, item, "size", MOST_MAPPED_BYTES - total);
        range->is_reached = cg_json_is_true(item, "reached");
        while (range->kind + 1 < CG_COUNT(kinds) && !cg_json_is(item, "kind", kinds[range->kind]))
            range->kind++;
        require(reading, cg_json_is(item, "kind", kinds[range->kind]), "kind");
        require(reading,
                range->address >= end && range->size &&
                    (range->address | range->size) % CG_BUNDLE_PAGE == 0,
                "ranges");
        end = range->address + range->size;
        total += range->size;
    }
}

static void take_blocks(struct reading *reading, const cJSON *json, struct cg_bundle *bundle)
{
    const cJSON *list = take_list(reading, json, "blocks", CG_BUNDLE_MOST_ITEMS);
    uint64_t end = 0;

    bundle->blocks = room_for(list, sizeof *bundle->blocks);
    CG_JSON_EACH (item, list) {
        struct cg_bundle_block *block = &bundle->blocks[bundle->block_count++];

        block->address = take_number(reading, item, "address", ADDRESS_LIMIT);
        block->bytes = take_part(reading, item, "size");
        block->depth = (int)take_number(reading, item, "depth", INT32_MAX);
        block->param = cg_json_get(item, "param")
                           ? (int)take_number(reading, item, "param", INT32_MAX)
                           : CG_NO_PARAM;
        require(reading, block->param < (int)bundle->param_count, "param");

        const struct cg_bundle_range *range = cg_bundle_range_at(bundle, block->address);
        require(reading,
                range && block->address >= end && block->bytes.size &&
                    block->address + block->bytes.size <= range->address + range->size,
                "blocks");
        end = block->address + block->bytes.size;
    }
}

static void take_variables(struct reading *reading, const cJSON *json, struct cg_bundle *bundle)
{
    const cJSON *list = take_list(reading, json, "variables", CG_BUNDLE_MOST_ITEMS);

    bundle->variables = room_for(list, sizeof *bundle->variables);
    CG_JSON_EACH (item, list) {
        struct cg_bundle_variable *variable = &bundle->variables[bundle->variable_count++];

        variable->name = take_text(reading, item, "name");
        variable->offset = take_number(reading, item, "offset", MOST_MAPPED_BYTES);
        variable->bytes = take_part(reading, item, "size");
    }
}

static void take_launch(struct reading *reading, const cJSON *json, struct cg_bundle *bundle)
{
    bundle->kernel = take_text(reading, json, "kernel");
    take_triple(reading, json, "grid", 1, bundle->grid);
    take_triple(reading, json, "block", 1, bundle->block);
    bundle->shared_bytes = (uint32_t)take_number(reading, json, "shared_bytes", UINT32_MAX);
    take_attributes(reading, json, "function_attributes", &bundle->function_attributes);
    take_attributes(reading, json, "launch_attributes", &bundle->launch_attributes);
    for (size_t i = 0; i < bundle->launch_attributes.count; i++)
        require(reading, cg_bundle_keeps_launch_attribute(bundle->launch_attributes.items[i].id),
                "launch_attributes");
    bundle->stack_bytes = take_number(reading, json, "stack_bytes", UINT32_MAX);
    bundle->heap_bytes = take_number(reading, json, "heap_bytes", MOST_MAPPED_BYTES);
}

const char *cg_bundle_take_description(struct cg_bundle *bundle, const cJSON *json,
                                       struct cg_bytes parts)
{
    struct reading reading = {NULL, parts};
    const cJSON *gpu = cg_json_get(json, "gpu");
    const cJSON *fault = cg_json_get(json, "fault");

    bundle->gpu.name = strdup(cg_json_words(gpu, "name"));
    bundle->gpu.major = (int)take_number(&reading, gpu, "major", INT16_MAX);
    bundle->gpu.minor = (int)take_number(&reading, gpu, "minor", INT16_MAX);
    bundle->gpu.driver = (int)take_number(&reading, gpu, "driver", INT32_MAX);
    bundle->fault.code = (int)take_number(&reading, fault, "code", INT32_MAX);
    bundle->fault.has_address = cg_json_get(fault, "address") != NULL;
    bundle->fault.address = cg_json_word(fault, "address");
    bundle->unsaved_bytes = cg_json_word(json, "unsaved_bytes");
    take_launch(&reading, json, bundle);

    bundle->image = take_part(&reading, json, "image_size");
    /* The driver is not told the size, and would read on. */
    require(&reading, cg_image_size(bundle->image.data, bundle->image.size), "image_size");
    take_params(&reading, json, bundle);
    take_ranges(&reading, json, bundle);
    take_blocks(&reading, json, bundle);
    take_variables(&reading, json, bundle);
    return reading.wrong;
}
