#include "explain/task_replays.h"

#include <stdlib.h>

#include "explain/describe/event.h"
#include "explain/replay/replay.h"
#include "explain/task.h"

static int faults_of(const cJSON *event)
{
    return (int)cg_json_word(cg_replay_of(event), "faults");
}

void cg_replay_for_task(const cJSON *task, cJSON *trace, struct cg_runner *runner,
                        struct cg_bundles *bundles)
{
    const cJSON *wish = cg_json_get(task, "replay");
    const cJSON *variables = cg_json_get(wish, "environment");
    char **environment = calloc((size_t)cg_json_length(variables) + 1, sizeof *environment);
    size_t count = 0;
    cJSON *event = cg_task_event(task, trace);
    const cJSON *call = cg_first_blamed(event);

    CG_JSON_EACH (variable, variables)
        environment[count++] = variable->valuestring;
    runner->environment = environment;
    runner->gpu = cg_json_text(
        cg_json_at(cg_json_get(trace, "devices"), cg_json_word(call, "device")), "pci_bus_id");
    runner->uses_internals = cg_json_is_true(wish, "internals");
    /* The cap is for the process, which may reset its GPU and fault again. */
    runner->faults_left = CG_MOST_FAULTING_REPLAYS - faults_of(trace);
    CG_JSON_EACH (later, cg_json_get(trace, "later_faults"))
        runner->faults_left -= faults_of(later);
    cg_replay_explain(event, runner, bundles, cg_json_number(task, "values", 0) != 0);
    runner->environment = NULL;
    free(environment);
}
