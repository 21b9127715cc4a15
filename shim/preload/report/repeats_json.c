#include "preload/report/repeats_json.h"

#include <stdlib.h>
#include <string.h>

#include "preload/report/uses_json.h"

#define MOST_SITES 1024

/* A copy that holds a reference to its kernel. */
struct site {
    struct cg_operation *last;
    uint64_t times;
    uint64_t unfinished;
};

struct search {
    uint64_t seq;
    struct cg_operation *now;
    struct site *sites;
    size_t count;
    uint64_t counted; /* the last run's number: a replay is visited once for each node */
    bool is_incomplete;
};

static void replace(struct cg_operation **kept, const struct cg_operation *operation)
{
    struct cg_operation *copy = operation ? malloc(operation->size) : NULL;

    if (copy)
        cg_kernel_retain(cg_operation_kernel(memcpy(copy, operation, operation->size)));
    if (*kept)
        cg_kernel_release(cg_operation_kernel(*kept));
    free(*kept);
    *kept = copy;
}

static const struct cg_operation *call_of(const struct cg_run *run)
{
    return run->replay ? run->replay : run->operation;
}

/* Its record does not say which version of the graph it ran. */
static void find_replay(const struct cg_run *run, void *context)
{
    struct search *search = context;

    if (!search->now && call_of(run)->seq == search->seq)
        replace(&search->now, call_of(run));
}

/* By name: a kernel that is compiled again for other sizes is the same to its author. */
static bool is_same_work(const struct cg_operation *one, const struct cg_operation *other)
{
    const struct cg_kernel *kernel = cg_operation_kernel(one);

    if (one->effect != other->effect)
        return false;
    if (one->effect == CG_EFFECT_GRAPH_LAUNCH)
        return one->graph_version && one->graph_version == other->graph_version;
    return kernel && other->kernel &&
           (kernel == other->kernel ||
            (kernel->name && other->kernel->name && !strcmp(kernel->name, other->kernel->name)));
}

static void count(const struct cg_run *run, void *context)
{
    struct search *search = context;
    const struct cg_operation *call = call_of(run);
    struct site *site = search->sites;

    if (call->seq == search->counted || call->seq == search->seq ||
        !is_same_work(call, search->now))
        return;
    search->counted = call->seq;
    /* One on another stream, which may stand for some that came before. */
    if (call->seq > search->seq) {
        search->is_incomplete |= call->times > 1;
        return;
    }
    while (site < search->sites + search->count &&
           cg_operation_site(site->last) != cg_operation_site(call))
        site++;
    if (site < search->sites + MOST_SITES && (!site->last || site->last->seq < call->seq))
        replace(&site->last, call);
    if (site == search->sites + MOST_SITES || !site->last) {
        search->is_incomplete = true;
        search->count = CG_MIN(search->count, (size_t)(site - search->sites));
        return;
    }
    search->count += site == search->sites + search->count;
    search->is_incomplete |= call->times == UINT32_MAX;
    site->times += call->times;
    site->unfinished += !run->is_finished;
}

static cJSON *launch_json(const struct cg_operation *operation, struct cg_stack_table *table)
{
    cJSON *json = cg_run_json(&(struct cg_run){.operation = operation}, table);
    cJSON *kernel = cg_json_get(json, "kernel");
    const uint32_t grid[] = {operation->blocks, operation->grid_y, operation->grid_z};

    if (!kernel)
        return json;
    cg_json_set(kernel, "grid", cg_json_triple(grid));
    cg_json_set(kernel, "threads", cg_json_unsigned(operation->threads));
    cg_json_set(kernel, "shared_bytes", cg_json_unsigned(operation->shared_bytes));
    cg_json_set(kernel, "handle", cg_json_hex(operation->kernel->handle));
    return json;
}

cJSON *cg_repeats_json(const struct cg_record *call)
{
    union cg_operation_room room;
    struct search search = {.seq = call->seq, .sites = calloc(MOST_SITES, sizeof *search.sites)};
    struct cg_stack_table table = {0};

    if (call->launch) {
        cg_operation_of_launch(&room, call->launch, call);
        replace(&search.now, &room.operation);
        search.is_incomplete = call->launch->kernel->has_uncounted;
    } else if (call->function->effect == CG_EFFECT_GRAPH_LAUNCH) {
        cg_progress_visit_runs(find_replay, &search, true);
    }
    if (!search.sites || !search.now || !is_same_work(search.now, search.now)) {
        replace(&search.now, NULL);
        free(search.sites);
        return NULL;
    }

    struct cg_uses_limits limits = cg_progress_visit_runs(count, &search, true);
    cJSON *json = cg_json_object();
    cg_json_set(json, "now", launch_json(search.now, &table));
    cg_json_flag(json, "incomplete", search.is_incomplete || limits.has_uncounted);
    for (struct site *site = search.sites; site < search.sites + search.count; site++) {
        cJSON *last = cg_json_push(cg_json_list(json, "earlier"), launch_json(site->last, &table));

        cg_json_set(last, "times", cg_json_unsigned(site->times));
        cg_json_set(last, "unfinished", cg_json_unsigned(site->unfinished));
    }
    for (size_t i = 0; i < MOST_SITES; i++)
        replace(&search.sites[i].last, NULL);
    replace(&search.now, NULL);
    free(search.sites);
    cg_stack_table_finish(&table, json);
    return json;
}
