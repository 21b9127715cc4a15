#include "preload/report/launch_json.h"

#include <string.h>

#include "base/clock.h"
#include "base/options.h"
#include "base/text.h"
#include "preload/driver/code.h"
#include "preload/driver/ioctls.h"
#include "preload/driver/mappings.h"
#include "preload/host/process.h"
#include "preload/real/driver.h"
#include "preload/state/blocks.h"
#include "preload/state/modules.h"

#define LONGEST_SEARCH (500 * CG_MILLISECOND)
/* A larger one is mostly other kernels and other architectures. */
#define LARGEST_USEFUL_IMAGE (16 << 20)

static CG_PROCESS_STATE struct offer {
    uint64_t module;
    uint64_t seq;
    struct cg_module_image image;
} offer;

static cJSON *span_json(uint64_t address, uint64_t size)
{
    cJSON *json = cg_json_object();

    cg_json_set(json, "address", cg_json_hex(address));
    cg_json_set(json, "size", cg_json_unsigned(size));
    return json;
}

/* A node that was captured from a library's kernel has a function, of a module that nobody saw. */
static uint64_t module_of(const struct cg_kernel *kernel, const struct cg_record *origin,
                          uint64_t seq)
{
    const struct cg_launch *captured = origin ? origin->launch : NULL;

    if (cg_module_image(kernel->module, seq).size || !captured || !captured->kernel->name ||
        !kernel->name || strcmp(captured->kernel->name, kernel->name) != 0)
        return kernel->module;
    return captured->kernel->module;
}

/*
 * The image that was loaded is sure to be the right one. The driver's cubin is small, and needs no
 * compiling, but a search for it goes by the kernel's name.
 */
static struct cg_module_image choose_image(const struct cg_kernel *kernel, uint64_t module,
                                           uint64_t seq)
{
    struct cg_module_image loaded = cg_module_image(module, seq);
    struct cg_code code;

    if ((loaded.address && loaded.size <= LARGEST_USEFUL_IMAGE) || !cg_options.internals ||
        !cg_code_find(kernel, cg_now() + LONGEST_SEARCH, &code))
        return loaded;
    if (loaded.is_cubin && code.image_size != loaded.size)
        return loaded;
    return (struct cg_module_image){code.image, code.image_size, true};
}

struct variable_list {
    cJSON *json;
    int device;
};

static void push_variable(const struct cg_variable *variable, void *context)
{
    const struct variable_list *list = context;

    if (variable->device == list->device || variable->device == CG_NO_DEVICE)
        cg_json_set(cg_json_push(list->json, span_json(variable->address, variable->size)), "name",
                    cg_json_string(variable->name));
}

static void set_shape(cJSON *json, const struct cg_launch *launch)
{
    const uint8_t *cluster = launch->grouping.cluster;

    cg_json_set(json, "grid", cg_json_triple(launch->grid));
    cg_json_set(json, "block", cg_json_triple(launch->block));
    cg_json_set(json, "cluster", cg_json_triple((uint32_t[]){cluster[0], cluster[1], cluster[2]}));
    cg_json_flag(json, "cooperative", launch->grouping.is_cooperative);
    cg_json_set(json, "shared_bytes", cg_json_unsigned(launch->shared_bytes));
    for (unsigned i = 0; i < CG_KERNEL_ATTRIBUTES; i++) {
        cJSON *item = launch->kernel->attributes[i]
                          ? cg_json_push(cg_json_list(json, "attributes"), cg_json_object())
                          : NULL;

        cg_json_set(item, "id", cg_json_unsigned(CG_FIRST_KERNEL_ATTRIBUTE + i));
        cg_json_set(item, "value", cg_json_unsigned(launch->kernel->attributes[i]));
    }
}

static void set_params(cJSON *json, const struct cg_launch *launch)
{
    const struct cg_kernel *kernel = launch->kernel;
    struct cg_text digits = {0};

    /* Without a layout, only the start of a buffer was kept. */
    if (kernel->has_layout ? launch->captured < kernel->param_bytes
                           : !launch->captured || launch->captured == CG_UNKNOWN_LAYOUT_BYTES)
        return;
    cg_text_hex(&digits, launch->params, launch->captured);
    cg_json_set(json, "param_bytes", cg_json_string(cg_text_string(&digits)));
    cg_text_free(&digits);
    for (uint32_t i = 0; i < kernel->param_count; i++)
        cg_json_push(cg_json_list(json, "layout"),
                     span_json(kernel->params[i].offset, kernel->params[i].size));
}

cJSON *cg_launch_json(const struct cg_suspect *suspect)
{
    const struct cg_launch *launch = cg_suspect_launch(suspect);
    const struct cg_record *origin = suspect->node ? suspect->node->origin : NULL;
    cJSON *json = launch ? cg_json_object() : NULL;
    int version = 0;

    if (!launch)
        return NULL;
    offer.seq = suspect->node ? suspect->node->seq : suspect->call->seq;
    offer.module = module_of(launch->kernel, origin, offer.seq);
    offer.image = choose_image(launch->kernel, offer.module, offer.seq);
    CG_DRIVER(cuDriverGetVersion, &version);
    cg_json_set(json, "driver", cg_json_signed(version));
    cg_json_set(json, "symbol", cg_json_string(launch->kernel->name));
    /* A node's blocks are those that it was captured with. */
    cg_json_set(json, "seq", cg_json_unsigned(origin ? origin->seq : suspect->call->seq));
    cg_json_set(json, "unreadable", cg_json_string(cg_ioctls_problem()));
    if (offer.image.address)
        cg_json_set(json, "image", span_json(offer.image.address, offer.image.size));
    set_shape(json, launch);
    set_params(json, launch);
    cg_module_visit_variables(
        offer.module, offer.seq, push_variable,
        &(struct variable_list){cg_json_list(json, "variables"), suspect->call->device});
    return json;
}

static void widen_to_variable(const struct cg_variable *variable, void *context)
{
    struct cg_address_span *span = context;

    if (span->low - variable->address < variable->size)
        *span = (struct cg_address_span){variable->address, variable->size};
}

/* Of size 0 if none of the launch's is there. */
static struct cg_address_span variable_at(uint64_t address)
{
    struct cg_address_span span = {address, 0};

    cg_module_visit_variables(offer.module, offer.seq, widen_to_variable, &span);
    return span;
}

bool cg_launch_offers(uint64_t address, uint64_t size)
{
    struct cg_address_span variable = variable_at(address);

    return cg_lies_within(address, size, variable.low, variable.size) ||
           (offer.image.address &&
            cg_lies_within(address, size, offer.image.address, offer.image.size));
}

/* No allocation or mapping stands for it, and a parameter may point to it. */
static void push_if_managed(const struct cg_variable *variable, void *list)
{
    if (variable->device == CG_NO_DEVICE)
        cg_json_set(cg_json_push(list, span_json(variable->address, variable->size)), "kind",
                    cg_json_string("managed"));
}

static void push_allocation(const struct cg_allocation *allocation, void *list)
{
    enum cg_memory memory = allocation->memory;

    if (allocation->freed.function)
        return;

    cJSON *json = cg_json_push(list, span_json(allocation->base, allocation->size));
    if (memory == CG_MEMORY_PINNED || memory == CG_MEMORY_REGISTERED)
        cg_json_set(json, "kind", cg_json_string("pinned"));
    else if (memory == CG_MEMORY_MANAGED)
        cg_json_set(json, "kind", cg_json_string("managed"));
    /* What was mapped and not made here is imported, or a multicast object. */
    else if (memory == CG_MEMORY_IPC ||
             (memory == CG_MEMORY_MAPPED && allocation->device == CG_NO_DEVICE))
        cg_json_set(json, "kind", cg_json_string("imported"));
    else if (allocation->device != CG_NO_DEVICE)
        cg_json_set(json, "device", cg_json_signed(allocation->device));
}

static void push_mapping(const struct cg_driver_mapping *mapping, void *list)
{
    cg_json_push(list, span_json(mapping->base, mapping->length));
}

cJSON *cg_address_space_json(void)
{
    cJSON *json = cg_json_object();

    cg_allocations_visit(push_allocation, cg_json_list(json, "allocations"));
    cg_module_visit_variables(offer.module, offer.seq, push_if_managed,
                              cg_json_list(json, "allocations"));
    cg_mappings_visit(push_mapping, cg_json_list(json, "mappings"));
    return json;
}

cJSON *cg_extent_json(uint64_t address, uint64_t seq)
{
    struct cg_allocation allocation;
    struct cg_block block;
    struct cg_address_span variable = variable_at(address);

    if (variable.size)
        return span_json(variable.low, variable.size);
    if (!cg_allocation_find(address, &allocation) || allocation.freed.function)
        return NULL;
    if (cg_block_find_as_of(address, seq, &allocation, &block))
        return span_json(block.range.base, block.range.size);
    cg_allocation_widen(&allocation, 0, UINT64_MAX);
    return span_json(allocation.base, allocation.size);
}
