#include "explain/gather/gather.h"

#include <stdlib.h>
#include <string.h>

#include "api/generated/driver.h"
#include "base/util.h"
#include "explain/describe/event.h"
#include "explain/gather/contents.h"
#include "trace/collective.h"
#include "trace/image.h"

#define LARGEST_IMAGE (256 << 20)
#define MOST_VARIABLE_BYTES (64 << 20)
#define PORTABLE_CLUSTER_BLOCKS 8

static void take_triple(uint32_t triple[3], const cJSON *launch, const char *key)
{
    for (int i = 0; i < 3; i++) {
        const cJSON *item = cg_json_at(cg_json_get(launch, key), (uint64_t)i);

        triple[i] = item ? (uint32_t)item->valuedouble : 0;
    }
}

static uint32_t *add_attribute(struct cg_bundle_attributes *attributes, uint32_t id, uint32_t value)
{
    struct cg_bundle_attribute *attribute = &attributes->items[attributes->count++];

    *attribute = (struct cg_bundle_attribute){id, {value}};
    return attribute->value;
}

static void take_configuration(struct cg_bundle *bundle, const cJSON *launch)
{
    struct cg_bundle_attributes *of_function = &bundle->function_attributes;
    uint32_t cluster[3];

    take_triple(bundle->grid, launch, "grid");
    take_triple(bundle->block, launch, "block");
    take_triple(cluster, launch, "cluster");
    bundle->shared_bytes = (uint32_t)cg_json_word(launch, "shared_bytes");
    if (cluster[0])
        memcpy(add_attribute(&bundle->launch_attributes, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 0),
               cluster, sizeof cluster);
    if (cg_json_is_true(launch, "cooperative"))
        add_attribute(&bundle->launch_attributes, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, 1);

    /* The launch was accepted, so these had been allowed, through whichever of its handles. */
    if (bundle->shared_bytes)
        add_attribute(of_function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                      bundle->shared_bytes);
    if (cluster[0] * cluster[1] * cluster[2] > PORTABLE_CLUSTER_BLOCKS)
        add_attribute(of_function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
    CG_JSON_EACH (item, cg_json_get(launch, "attributes"))
        if (of_function->count < CG_BUNDLE_MOST_ATTRIBUTES)
            add_attribute(of_function, (uint32_t)cg_json_word(item, "id"),
                          (uint32_t)cg_json_word(item, "value"));
}

static void take_params(struct cg_bundle *bundle, const cJSON *launch)
{
    const char *digits = cg_json_words(launch, "param_bytes");
    const cJSON *layout = cg_json_get(launch, "layout");
    size_t size = strlen(digits) / 2;

    bundle->param_bytes = (struct cg_bytes){malloc(size + 1), size};
    for (size_t i = 0; i < size; i++)
        bundle->param_bytes.data[i] =
            (unsigned char)strtoul((char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
    bundle->params = calloc((size_t)cg_json_length(layout) + 1, sizeof *bundle->params);
    CG_JSON_EACH (item, layout)
        bundle->params[bundle->param_count++] = (struct cg_bundle_param){
            (uint32_t)cg_json_word(item, "address"), (uint32_t)cg_json_word(item, "size")};
}

static void take_fault(struct cg_bundle *bundle, const cJSON *error)
{
    const cJSON *access = cg_json_get(error, "access");
    const cJSON *exception = cg_json_get(error, "exception");
    const cJSON *limits = cg_json_get(error, "limits");

    bundle->fault.code = (int)cg_json_word(error, "code");
    bundle->fault.has_address = access || cg_json_get(exception, "address");
    bundle->fault.address =
        access ? cg_json_word(access, "page") : cg_json_word(exception, "address");
    bundle->stack_bytes = cg_json_word(limits, "stack_bytes");
    bundle->heap_bytes = cg_json_word(limits, "heap_bytes");
}

static void take_gpu(struct cg_bundle *bundle, const cJSON *device, const cJSON *launch)
{
    char *rest;

    bundle->gpu.name = strdup(cg_json_words(device, "name"));
    bundle->gpu.major = (int)strtol(cg_json_words(device, "compute_capability"), &rest, 10);
    bundle->gpu.minor = *rest ? (int)strtol(rest + 1, NULL, 10) : 0;
    bundle->gpu.driver = (int)cg_json_word(launch, "driver");
}

/* Empty if it cannot be read. */
static struct cg_bytes read_span(const struct cg_contents *contents, const cJSON *span,
                                 uint64_t most)
{
    uint64_t size = cg_json_word(span, "size");
    struct cg_bytes bytes = {size && size <= most ? malloc(size) : NULL, size};

    if (bytes.data && cg_contents_read(contents, cg_json_word(span, "address"), bytes))
        return bytes;
    free(bytes.data);
    return (struct cg_bytes){0};
}

static void take_variables(struct cg_contents *contents, const cJSON *variables)
{
    struct cg_bundle *bundle = contents->bundle;
    uint64_t room = MOST_VARIABLE_BYTES;

    bundle->variables = calloc((size_t)cg_json_length(variables) + 1, sizeof *bundle->variables);
    CG_JSON_EACH (item, variables) {
        struct cg_bytes bytes = read_span(contents, item, room);

        room -= bytes.size;
        bundle->unsaved_bytes += cg_json_word(item, "size") - bytes.size;
        if (bytes.size)
            bundle->variables[bundle->variable_count++] =
                (struct cg_bundle_variable){strdup(cg_json_words(item, "name")), 0, bytes};
        cg_contents_scan(contents, bytes, CG_NO_PARAM);
    }
}

/* A tensor map is a parameter like any other: it starts with its tensor's address. */
static void scan_params(struct cg_contents *contents)
{
    const struct cg_bundle *bundle = contents->bundle;

    if (!bundle->param_count)
        cg_contents_scan(contents, bundle->param_bytes, CG_NO_PARAM);
    for (size_t i = 0; i < bundle->param_count; i++) {
        struct cg_bundle_param param = bundle->params[i];
        uint32_t skipped = CG_MIN(-param.offset % (uint32_t)sizeof(uint64_t), param.size);

        cg_contents_scan(contents,
                         (struct cg_bytes){bundle->param_bytes.data + param.offset + skipped,
                                           param.size - skipped},
                         (int)i);
    }
}

/* They may lie deep in a buffer of which only the start was saved. */
static void save_suspected_values(struct cg_contents *contents, const cJSON *event)
{
    const cJSON *value = cg_cause_part(event, "value");

    CG_JSON_EACH (item, cg_json_get(value, "items"))
        cg_contents_surround(contents, cg_json_word(item, "address"), CG_NO_PARAM);
}

static const char *take_memory(struct cg_contents *contents, const cJSON *event,
                               const cJSON *launch, int device)
{
    cJSON *answer = cg_process_ask(contents->process, "address-space", cg_json_object());

    cg_space_build(contents->space, answer, device);
    cg_json_delete(answer);
    if (cg_json_get(cg_json_get(event, "error"), "access"))
        cg_space_exclude(contents->space, contents->bundle->fault.address);
    scan_params(contents);
    take_variables(contents, cg_json_get(launch, "variables"));
    cg_contents_follow(contents);
    if (contents->farthest > CG_OWNER_PROGRAM)
        return contents->farthest == CG_OWNER_OTHER_GPU ? "it uses another GPU's memory"
                                                        : "it uses another process's memory";
    if (contents->bundle->unsaved_bytes && !contents->saved_bytes)
        return "its memory could not be read";
    save_suspected_values(contents, event);
    cg_space_export(contents->space, contents->bundle);
    return NULL;
}

/* Such a kernel would fault in another process, whether or not it did in this one. */
static bool uses_pageable_memory(const cJSON *call, const cJSON *device)
{
    CG_JSON_EACH (buffer, cg_json_get(call, "buffers"))
        if (cg_json_is(buffer, "memory", "host") && !cg_json_get(buffer, "field_offset"))
            return cg_json_is_true(device, "reaches_host_memory");
    return false;
}

static const char *refusal_of(const cJSON *launch, const cJSON *call, const cJSON *device)
{
    const cJSON *grid = cg_json_first(cg_json_get(launch, "grid"));

    if (!launch)
        return cg_json_get(call, "kernel") ? "the process could not be asked for it"
                                           : "it is not one kernel's launch";
    if (cg_is_collective(cg_json_text(launch, "symbol")))
        return "it is a collective";
    if (cg_json_get(launch, "unreadable"))
        return "device memory cannot be read";
    if (!cg_json_text(launch, "symbol") || !cg_json_get(launch, "param_bytes") || !grid ||
        !grid->valuedouble)
        return "its parameters are not known in full";
    return uses_pageable_memory(call, device) ? "it uses ordinary host memory" : NULL;
}

const char *cg_bundle_gather(struct cg_process *process, const cJSON *trace, const cJSON *event,
                             const cJSON *call, int64_t deadline, struct cg_bundle *bundle)
{
    int index = (int)cg_json_word(call, "device");
    const cJSON *device = cg_json_at(cg_json_get(trace, "devices"), (uint64_t)index);
    cJSON *question = cg_json_object();

    cg_json_set(question, "index", cg_json_signed((int64_t)cg_json_number(call, "suspect", -1)));

    cJSON *launch = cg_process_ask(process, "launch", question);
    const char *refusal = refusal_of(launch, call, device);
    struct cg_space space = {0};
    struct cg_contents contents = {.process = process,
                                   .space = &space,
                                   .bundle = bundle,
                                   .seq = cg_json_word(launch, "seq"),
                                   .deadline = deadline};

    *bundle = (struct cg_bundle){0};
    if (!refusal) {
        bundle->image = read_span(&contents, cg_json_get(launch, "image"), LARGEST_IMAGE);
        if (!bundle->image.size || !cg_image_size(bundle->image.data, bundle->image.size))
            refusal = "its code could not be found";
    }
    if (!refusal) {
        bundle->kernel = strdup(cg_json_words(launch, "symbol"));
        take_gpu(bundle, device, launch);
        take_fault(bundle, cg_json_get(event, "error"));
        take_configuration(bundle, launch);
        take_params(bundle, launch);
        refusal = take_memory(&contents, event, launch, index);
    }
    if (refusal)
        cg_bundle_free(bundle);
    free(space.regions);
    cg_json_delete(launch);
    return refusal;
}
