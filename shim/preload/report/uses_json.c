#include "preload/report/uses_json.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "preload/progress/uses.h"
#include "preload/report/call_json.h"
#include "preload/report/kernel_json.h"

struct entry {
    uint64_t seq;
    size_t node;
    cJSON *json;
};

struct listing {
    uint64_t first;
    uint64_t last;
    uint64_t since;
    struct cg_stack_table table;
    struct entry *entries;
    size_t count;
    size_t capacity;
    bool is_incomplete;
};

static bool touches(const struct listing *listing, const struct cg_operation *operation)
{
    for (size_t i = 0; i < operation->count; i++) {
        uint64_t address = operation->given[i].address;

        if (address <= listing->last &&
            address + CG_MAX(cg_operation_extent(operation, i), 1) > listing->first)
            return true;
    }
    return operation->is_opaque;
}

static void set_param(cJSON *json, const struct cg_kernel *kernel, uint32_t at)
{
    uint32_t index = 0;

    while (index + 1 < kernel->param_count && kernel->params[index + 1].offset <= at)
        index++;
    cg_json_set(json, "argument", cg_json_unsigned(index));
    if (!kernel->has_layout || kernel->params[index].size != sizeof(uint64_t))
        cg_json_set(json, "field_offset",
                    cg_json_hex(kernel->has_layout ? at - kernel->params[index].offset : at));
}

static cJSON *given_json(const struct cg_operation *operation, size_t index)
{
    struct cg_given given = operation->given[index];
    uint64_t extent = cg_operation_extent(operation, index);
    cJSON *json = cg_json_object();

    cg_json_set(json, "address", cg_json_hex(given.address));
    if (given.as == CG_GIVEN_AS_PARAM) {
        set_param(json, operation->kernel, given.slot * sizeof(uint64_t));
    } else if (given.as == CG_GIVEN_AS_OPERAND) {
        cg_json_set(json, "operand",
                    cg_json_string(cg_functions[operation->outermost].params[given.slot].name));
    } else {
        cg_json_set(json, "end",
                    cg_json_string(given.as == CG_GIVEN_AS_SOURCE ? "source" : "destination"));
        cg_json_set(json, "bytes", extent ? cg_json_unsigned(extent) : NULL);
        cg_json_flag(json, "has_gaps", given.slot);
    }
    cg_json_flag(json, "has_others", given.has_others);
    return json;
}

static cJSON *kernel_json(const struct cg_operation *operation)
{
    union {
        struct cg_launch launch;
        char bytes[sizeof(struct cg_launch) + CG_OPERATION_PARAM_BYTES];
    } room = {.launch = {.kernel = operation->kernel, .captured = operation->param_bytes}};

    memcpy(room.launch.params, cg_operation_params(operation), operation->param_bytes);

    cJSON *json = cg_kernel_json(&room.launch, true);
    cg_json_set(json, "blocks", cg_json_unsigned(operation->blocks));
    return json;
}

static void set_call(cJSON *json, const struct cg_operation *operation,
                     struct cg_stack_table *table)
{
    struct cg_stacks stacks = operation->stacks;

    /* A node that no call is known to have made. */
    if (!operation->seq)
        return;
    cg_json_set(json, "seq", cg_json_unsigned(operation->seq));
    cg_json_set(json, "api", cg_json_string(cg_functions[operation->function].name));

    cJSON *inside = cg_json_set(json, "inside", cg_json_array());
    if (operation->outermost != operation->function)
        cg_json_push(inside, cg_json_string(cg_functions[operation->outermost].name));
    if (stacks.python || operation->backward.forward)
        stacks.native = 0;
    cg_stacks_set_refs(json, stacks, table);
    if (operation->backward.node_class)
        cg_backward_set(json, &operation->backward, table);
}

cJSON *cg_run_json(const struct cg_run *run, struct cg_stack_table *table)
{
    const struct cg_operation *operation = run->operation;
    cJSON *json = cg_json_object();

    set_call(json, run->replay ? run->replay : operation, table);
    if (run->replay) {
        cJSON *origin = cg_json_set(json, "origin", cg_json_object());

        cg_json_set(origin, "kind", cg_json_string("capture"));
        set_call(origin, operation, table);
        cg_json_set(json, "node", cg_json_unsigned(run->node));
    }
    if (cg_operation_kernel(operation))
        cg_json_set(json, "kernel", kernel_json(operation));
    if (operation->effect == CG_EFFECT_TRANSFER && operation->param_bytes) {
        cg_json_set(json, "fill", cg_json_unsigned(operation->fill));
        cg_json_set(json, "fill_size", cg_json_unsigned(operation->param_bytes));
    }
    cg_json_set(json, "finished", cg_json_bool(run->is_finished));
    cg_json_set(json, "stream", run->is_finished ? NULL : cg_json_hex(run->stream));
    cg_json_flag(json, "repeated", (run->replay ? run->replay : operation)->is_repeated);
    cg_json_flag(json, "opaque", operation->is_opaque);

    cJSON *given = cg_json_set(json, "buffers", cg_json_array());
    for (size_t i = 0; i < operation->count; i++)
        cg_json_push(given, given_json(operation, i));
    return json;
}

static void consider(const struct cg_run *run, void *context)
{
    struct listing *listing = context;
    uint64_t seq = (run->replay ? run->replay : run->operation)->seq;

    if (seq <= listing->since || !touches(listing, run->operation))
        return;

    struct entry *entries =
        cg_array_with_room(listing->entries, listing->count, &listing->capacity, sizeof *entries);
    if (!entries) {
        listing->is_incomplete = true;
        return;
    }
    listing->entries = entries;
    entries[listing->count++] = (struct entry){seq, run->node, cg_run_json(run, &listing->table)};
}

static int newest_first(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;

    if (a->seq != b->seq)
        return a->seq > b->seq ? -1 : 1;
    return (a->node < b->node) - (a->node > b->node);
}

cJSON *cg_uses_json(uint64_t address, uint64_t size, uint64_t since)
{
    struct listing listing = {address, address + CG_MIN(size - 1, ~address), .since = since};
    struct cg_uses_limits limits = cg_progress_visit_runs(consider, &listing, false);
    cJSON *json = cg_json_object();
    cJSON *uses = cg_json_set(json, "uses", cg_json_array());

    if (listing.count)
        qsort(listing.entries, listing.count, sizeof *listing.entries, newest_first);
    for (size_t i = 0; i < listing.count; i++)
        cg_json_push(uses, listing.entries[i].json);
    free(listing.entries);
    if (listing.is_incomplete)
        limits.forgotten_until = cg_record_last_seq();
    cg_json_set(json, "pruned_until", cg_json_unsigned(limits.pruned_until));
    cg_json_set(json, "forgotten_until", cg_json_unsigned(limits.forgotten_until));
    cg_stack_table_finish(&listing.table, json);
    return json;
}

static void count_run(const struct cg_run *run, void *context)
{
    struct listing *listing = context;

    listing->count += (run->replay ? run->replay : run->operation)->seq > listing->since &&
                      touches(listing, run->operation);
}

bool cg_was_given_since(uint64_t address, uint64_t since)
{
    struct listing listing = {address, address, .since = since};

    return cg_progress_visit_runs(count_run, &listing, true).forgotten_until > since ||
           listing.count;
}
