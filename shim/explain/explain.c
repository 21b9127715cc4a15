#include "explain/explain.h"

#include "base/util.h"
#include "explain/cause/exception.h"
#include "explain/code/names.h"
#include "explain/code/symbols.h"
#include "explain/code/user_line.h"
#include "explain/describe/event.h"
#include "explain/hints/hints.h"
#include "explain/program/compiled.h"
#include "explain/program/fields.h"
#include "explain/program/interpreter.h"
#include "explain/program/kernel_line.h"
#include "explain/program/live_tensors.h"
#include "explain/program/parameters.h"
#include "explain/ranking.h"
#include "explain/repeats.h"

#define UNFOLLOWED_BACKWARD                                                                        \
    "Backward work has no forward line: this build of PyTorch runs its nodes out of cudaguard's "  \
    "sight."

/* The trace itself, and then each of its later faults. */
static cJSON *next_event(cJSON *trace, const cJSON *event)
{
    return event == trace ? cg_json_first(cg_json_get(trace, "later_faults")) : event->next;
}

/* NULL once it has been explained. */
static cJSON *open_culprit(const cJSON *event)
{
    cJSON *culprit = cg_json_get(event, "culprit");

    return cg_json_get(culprit, "unexplained") ? culprit : NULL;
}

static void rank(cJSON *trace, struct cg_process *process)
{
    cg_names_decode(trace);
    for (cJSON *event = trace; event; event = next_event(trace, event)) {
        const cJSON *value = cg_cause_part(event, "value");

        /* The limit is for the whole trace. */
        int told = cg_json_length(cg_json_get(value, "items")) +
                   (cg_json_get(value, "sum") || cg_json_get(value, "previous"));
        if (process)
            process->values_left -= CG_MIN(told, process->values_left);
        if (!open_culprit(event))
            continue;

        struct cg_process *its_process = next_event(trace, event) ? NULL : process;
        cg_exception_explain(event, its_process);
        cg_rank(event, its_process);
        cg_repeats_gather(open_culprit(event), its_process);
        cg_internals_explain(event, its_process);
        cg_live_tensors_explain(event, its_process);
        cg_compiled_explain(event, its_process);
        cg_kernel_line_explain(event, its_process);
    }
}

void cg_explain_briefly(cJSON *trace)
{
    rank(trace, NULL);
}

static void complete(cJSON *trace, struct cg_process *process, const char *symbols)
{
    cg_packages_explain(trace, process);
    cg_symbols_resolve(trace, symbols);
    for (cJSON *event = trace; event; event = next_event(trace, event)) {
        cJSON *culprit = open_culprit(event);
        cJSON *first = cg_json_first(cg_json_get(culprit, "calls"));

        if (process && culprit) {
            cg_parameters_read_source(first);
            cg_fields_explain_null(event);
        }
        cg_repeats_compare(culprit, process);
        cg_hints_add(culprit, cg_json_get(event, "error"));
        /* As when libtorch is linked statically, or with -Bsymbolic. */
        if (event == trace && cg_backward_frame(first) && !cg_json_get(first, "backward"))
            cg_json_push(cg_json_list(cg_json_member(trace, "cudaguard"), "limits"),
                         cg_json_string(UNFOLLOWED_BACKWARD));
        cg_json_remove(culprit, "unexplained");
    }
}

void cg_explain_further(cJSON *trace, const char *symbols)
{
    complete(trace, NULL, symbols);
}

void cg_explain(cJSON *trace, struct cg_process *process, const char *symbols)
{
    rank(trace, process);
    complete(trace, process, symbols);
}
