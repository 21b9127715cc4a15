#include "preload/state/operation.h"

#include <string.h>

#include "preload/host/pool.h"
#include "preload/state/allocations.h"
#include "preload/state/copy_ends.h"

#define MOST_ENDS (CG_OPERATION_MOST_ADDRESSES / 2)
#define ADDRESS_LIMIT (UINT64_C(1) << 48)

struct ends {
    struct cg_operation *operation;
    uint64_t extents[MOST_ENDS];
};

/* `call` is NULL for a node that no call is known to have made. */
static void begin(struct cg_operation *operation, const struct cg_record *call,
                  enum cg_effect effect)
{
    *operation = (struct cg_operation){.effect = (uint8_t)effect, .times = 1};
    if (!call)
        return;
    operation->seq = call->seq;
    operation->stacks = atomic_load_explicit(&call->stacks, memory_order_relaxed);
    operation->function = (uint16_t)(call->function - cg_functions);
    operation->outermost = (uint16_t)(cg_record_outermost(call)->function - cg_functions);
    if (call->is_backward)
        operation->backward = call->backward;
}

static void add(struct cg_operation *operation, uint64_t address, enum cg_given_as as, size_t slot)
{
    if (operation->count < CG_OPERATION_MOST_ADDRESSES)
        operation->given[operation->count++] = (struct cg_given){address, slot, as, 0, 0};
    else
        operation->is_opaque = true;
}

static void add_arguments(struct cg_operation *operation, const struct cg_record *call,
                          struct cg_address_span span)
{
    const struct cg_function *function = call->function;

    for (size_t i = 0; i < function->param_count; i++)
        if (call->args[i] - span.low < span.size &&
            cg_types[function->params[i].type].kind == CG_TYPE_POINTER)
            add(operation, call->args[i], CG_GIVEN_AS_OPERAND, i);
}

/* Returns the size of what follows the addresses. */
static size_t add_launch(struct cg_operation *operation, const struct cg_launch *launch,
                         const struct cg_record *call)
{
    struct cg_address_span span = cg_allocations_span();
    size_t captured = launch ? atomic_load_explicit(&launch->captured, memory_order_relaxed) : 0;

    operation->is_opaque = !launch || !launch->kernel->has_layout;
    if (!launch)
        return 0;
    operation->kernel = launch->kernel;
    operation->blocks = launch->grid[0];
    operation->grid_y = (uint16_t)launch->grid[1];
    operation->grid_z = (uint16_t)launch->grid[2];
    operation->shared_bytes = launch->shared_bytes;
    operation->threads = launch->block[0] * launch->block[1] * launch->block[2];
    /* A library's own kernels tell nothing of what their parameters are for. */
    if (call && cg_functions[operation->outermost].api > CG_API_RUNTIME)
        add_arguments(operation, cg_record_outermost(call), span);
#pragma GCC unroll 4
    for (size_t slot = 0; slot < captured / sizeof(uint64_t); slot++) {
        uint64_t word;

        memcpy(&word, launch->params + slot * sizeof word, sizeof word);
        if (CG_UNLIKELY(word - span.low < span.size))
            add(operation, word, CG_GIVEN_AS_PARAM, slot);
    }
    operation->param_bytes = (uint8_t)CG_MIN(captured, CG_OPERATION_PARAM_BYTES);
    memcpy(operation->given + operation->count, launch->params, operation->param_bytes);
    return CG_ROUND_UP(operation->param_bytes, sizeof(uint64_t));
}

static void add_end(struct ends *ends, uint64_t address, uint64_t extent, bool is_source,
                    bool has_gaps)
{
    struct cg_operation *operation = ends->operation;

    if (operation->count == MOST_ENDS) {
        operation->is_opaque = true;
    } else if (address && address < ADDRESS_LIMIT) {
        ends->extents[operation->count] = extent;
        add(operation, address, is_source ? CG_GIVEN_AS_SOURCE : CG_GIVEN_AS_DESTINATION, has_gaps);
    }
}

static void add_region(const struct cg_copy_region *region, void *ends)
{
    const struct cg_copy_shape *shape = region->shape;
    uint64_t extent = (uint64_t)(region->high - region->low);

    add_end(ends, region->end->address + (uint64_t)region->low, extent, region->end->is_source,
            extent != shape->width * shape->element_size * shape->height * shape->depth);
}

static size_t add_extents(const struct ends *ends)
{
    size_t bytes = ends->operation->count * sizeof *ends->extents;

    memcpy(ends->operation->given + ends->operation->count, ends->extents, bytes);
    return bytes;
}

uint64_t cg_operation_site(const struct cg_operation *operation)
{
    /* Under one Python line the native path varies, as the interpreter specialises its code. */
    uint64_t place = operation->stacks.python || operation->backward.forward
                         ? (uint64_t)operation->backward.forward << 32 | operation->stacks.python
                         : ~(uint64_t)operation->stacks.native;

    return cg_mix(cg_mix(operation->function, place), operation->graph_version);
}

static void finish(struct cg_operation *operation, size_t trailing_bytes)
{
    uint64_t key = cg_operation_site(operation);

    for (size_t i = 0; i < operation->count; i++) {
        uint64_t word;

        memcpy(&word, &operation->given[i], sizeof word);
        key = cg_mix(key + cg_operation_extent(operation, i), word);
    }
    operation->key = key | 1;
    operation->size = (uint16_t)(sizeof *operation + operation->count * sizeof *operation->given +
                                 trailing_bytes);
}

static void note_fill(struct cg_operation *operation, const struct cg_record *call)
{
    int index = cg_role_index(call->function, CG_ROLE_FILL);

    if (index < 0)
        return;
    operation->fill = (uint32_t)call->args[index];
    operation->param_bytes = (uint8_t)cg_types[call->function->params[index].type].size;
}

static size_t add_transfer(struct cg_operation *operation, const struct cg_record *call)
{
    struct ends ends;

    ends.operation = operation;
    note_fill(operation, call);
    if (!cg_copy_visit_ends(call, add_region, &ends))
        operation->is_opaque = true;
    return add_extents(&ends);
}

struct cg_operation *cg_operation_of_call(const struct cg_record *call,
                                          const struct cg_graph *graph)
{
    union cg_operation_room room;
    struct cg_operation *operation = &room.operation;
    size_t trailing_bytes = 0;

    begin(operation, call, call->function->effect);
    if (operation->effect == CG_EFFECT_LAUNCH) {
        trailing_bytes = add_launch(operation, call->launch, call);
    } else if (operation->effect == CG_EFFECT_TRANSFER) {
        trailing_bytes = add_transfer(operation, call);
    } else if (operation->effect == CG_EFFECT_GRAPH_LAUNCH) {
        operation->graph_version = graph ? graph->version : 0;
        operation->is_opaque = true;
    } else {
        operation->outermost = operation->function;
        add_arguments(operation, call, cg_allocations_span());
    }
    if (!operation->count && !operation->is_opaque) {
        if (cg_operation_kernel(operation))
            atomic_store_explicit(&operation->kernel->has_uncounted, true, memory_order_relaxed);
        return NULL;
    }
    finish(operation, trailing_bytes);

    struct cg_operation *copy = cg_pool_take(operation->size);
    return copy ? memcpy(copy, operation, operation->size) : NULL;
}

void cg_operation_of_launch(union cg_operation_room *room, const struct cg_launch *launch,
                            const struct cg_record *call)
{
    begin(&room->operation, call, CG_EFFECT_LAUNCH);
    finish(&room->operation, add_launch(&room->operation, launch, call));
}

void cg_operation_of_node(union cg_operation_room *room, const struct cg_node *node)
{
    struct cg_operation *operation = &room->operation;
    struct ends ends = {operation, {0}};

    if (node->type == CU_GRAPH_NODE_TYPE_MEMCPY || node->type == CU_GRAPH_NODE_TYPE_MEMSET) {
        begin(operation, node->origin, CG_EFFECT_TRANSFER);
        operation->fill = node->fill;
        operation->param_bytes = node->fill_size;
        add_end(&ends, node->destination, node->bytes, false, !node->bytes);
        add_end(&ends, node->source, node->bytes, true, !node->bytes);
        finish(operation, add_extents(&ends));
    } else {
        cg_operation_of_launch(room, node->launch, node->origin);
    }
}
