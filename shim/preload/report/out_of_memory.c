#include "preload/report/out_of_memory.h"

#include <stdlib.h>
#include <unistd.h>

#include "preload/report/call_json.h"
#include "preload/report/memory_json.h"
#include "preload/report/run_log.h"
#include "preload/state/blocks.h"
#include "trace/file.h"

#define MOST_STACKS 1024
#define MOST_HOLDERS 64

struct census {
    int device;
    uint64_t allocated;
    size_t count;
    struct cg_map places;
    struct cg_allocation holders[MOST_STACKS]; /* one for each stack, with the sum of the sizes */
};

static void add_holder(const struct cg_allocation *range, void *context)
{
    struct census *census = context;
    struct cg_stacks stacks = range->made.stacks;
    uint64_t key = stacks.python ? (uint64_t)stacks.python << 32 : (uint64_t)stacks.native + 1;
    struct cg_allocation *holder = cg_map_get(&census->places, key);

    if (range->device != census->device)
        return;
    if (holder) {
        holder->size += range->size;
    } else if (census->count < MOST_STACKS) {
        holder = &census->holders[census->count++];
        *holder = *range;
        holder->made.stacks.native = stacks.python ? 0 : stacks.native;
        cg_map_put(&census->places, key, holder);
    }
}

/* A pool's memory belongs to its blocks, and not to the line that made it grow. */
static void add_allocation(const struct cg_allocation *allocation, void *context)
{
    struct census *census = context;

    if (allocation->freed.function || allocation->device != census->device)
        return;
    census->allocated += allocation->size;
    if (!cg_allocation_is_pool(allocation))
        add_holder(allocation, census);
}

static int largest_first(const void *one, const void *other)
{
    const struct cg_allocation *a = one;
    const struct cg_allocation *b = other;

    return (a->size < b->size) - (a->size > b->size);
}

static void set_holders(cJSON *facts, int device)
{
    struct census *census = calloc(1, sizeof *census);

    if (!census)
        return;
    census->device = device;
    cg_allocations_visit(add_allocation, census);
    cg_blocks_visit_live(add_holder, census);
    qsort(census->holders, census->count, sizeof *census->holders, largest_first);
    for (size_t i = 0; i < census->count && i < MOST_HOLDERS; i++)
        cg_json_push(cg_json_list(facts, "holders"), cg_allocation_json(&census->holders[i]));
    cg_json_set(facts, "allocated", cg_json_unsigned(census->allocated));
    cg_map_clear(&census->places, NULL);
    free(census);
}

void cg_out_of_memory_note(struct cg_record *call)
{
    const char *path = cg_json_is_available() ? cg_run_log_out_of_memory() : NULL;

    if (!path)
        return;

    enum cg_memory memory = call->function->memory;
    bool is_host = memory == CG_MEMORY_PINNED || memory == CG_MEMORY_REGISTERED;
    int device = is_host ? CG_NO_DEVICE : cg_device_current();
    cJSON *facts = cg_json_object();
    char *folder = getcwd(NULL, 0);

    cg_record_take_stacks(call);
    cg_json_set(facts, "call", cg_call_json(call));
    cg_json_flag(facts, "is_host", is_host);
    cg_json_set(facts, "device", cg_json_signed(device));
    cg_json_set(cg_json_member(facts, "process"), "directory", cg_json_string(folder));
    set_holders(facts, device);
    cg_stacks_identify_files(facts);

    char *text = cg_json_print(facts, false);
    cg_trace_replace(path, text);
    cg_json_free_text(text);
    cg_json_delete(facts);
    free(folder);
}
