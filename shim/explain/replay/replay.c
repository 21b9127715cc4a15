#include "explain/replay/replay.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "bundle/file.h"
#include "explain/cause/address.h"
#include "explain/cause/cause.h"
#include "explain/describe/argument.h"
#include "explain/describe/event.h"
#include "explain/hints/hints.h"
#include "explain/replay/experiment.h"
#include "explain/replay/place.h"

/* Left for the place and the experiments, however many candidates fault in other ways. */
#define RESERVED_FAULTS 3

/* One candidate's replay, as it is. It is not moved, since its parts point at each other. */
struct trial {
    cJSON *call;
    struct cg_replay_request request;
    struct cg_bundle bundle;
    struct cg_search search;
    struct cg_outcome_of_replay outcome;
    enum cg_likeness likeness;
};

/* An assertion has told its own line and thread. Only line information can add to that. */
static bool is_worth_locating(const cJSON *error, const struct cg_bundle *bundle)
{
    static const char lines[] = ".debug_line";

    return !cg_json_get(error, "assertion") ||
           memmem(bundle->image.data, bundle->image.size, lines, sizeof lines);
}

/* Each run costs a process and may cost an Xid, so the first of a sure culprit is for its place. */
static void run_first(struct trial *trial, const cJSON *event)
{
    const cJSON *calls = cg_blamed_calls(event);
    struct cg_replay replay;

    if (!calls->child->next && is_worth_locating(cg_json_get(event, "error"), &trial->bundle)) {
        trial->outcome = cg_search_begin(&trial->search);
        if (trial->outcome.code || !trial->outcome.was_launched)
            return;
    }
    cg_replay_run(trial->search.runner, &trial->request, &replay);
    /* Then the run for a dump has faulted too, unnoticed. */
    if (trial->outcome.end == CG_REPLAY_PASSED && replay.outcome.end == CG_REPLAY_FAULTED)
        trial->search.runner->faults_left--;
    trial->outcome = replay.outcome;
    cg_replay_free(&replay);
}

static void try_call(struct trial *trial, const cJSON *event, cJSON *call, struct cg_runner *runner,
                     struct cg_bundles *bundles)
{
    struct cg_fault fault = cg_fault_of_error(cg_json_get(event, "error"));
    const char *refusal = "";
    struct cg_text problem = {0};

    *trial = (struct trial){
        .call = call,
        .request.bundle = cg_bundles_get(bundles, call, &refusal),
        .search = {.runner = runner,
                   .request = &trial->request,
                   .bundle = &trial->bundle,
                   .fault = fault},
    };
    if (trial->request.bundle < 0)
        snprintf(trial->outcome.problem, sizeof trial->outcome.problem, "%s", refusal);
    else if (!cg_bundle_read(trial->request.bundle, &trial->bundle, &problem))
        snprintf(trial->outcome.problem, sizeof trial->outcome.problem, "its bundle %s",
                 cg_text_string(&problem));
    else
        run_first(trial, event);
    trial->likeness = cg_faults_compare(cg_fault_of_replay(&trial->outcome), fault);
    cg_text_free(&problem);
}

static void free_trial(struct trial *trial)
{
    cg_search_free(&trial->search);
    cg_bundle_free(&trial->bundle);
}

static bool faulted_alike(const struct trial *trial, enum cg_likeness least)
{
    return trial->outcome.end == CG_REPLAY_FAULTED && trial->likeness >= least;
}

static bool ends_the_choice(const struct trial *trial)
{
    return faulted_alike(trial, CG_SAME_ERROR) || trial->outcome.end == CG_REPLAY_GPU_TAKEN;
}

/* The first that faults where the program did; failing that, the first candidate's. */
static struct trial *choose(struct trial trials[2], cJSON *json, const cJSON *event,
                            struct cg_runner *runner, struct cg_bundles *bundles)
{
    cJSON *call = cg_first_blamed(event);
    struct trial *last = trials;

    try_call(last, event, call, runner, bundles);

    uint64_t tried = last->outcome.was_launched;
    for (int i = 1; i < CG_MOST_BUNDLES && (call = call->next) && !ends_the_choice(last) &&
                    runner->faults_left > RESERVED_FAULTS && cg_now() < runner->deadline;
         i++) {
        last = &trials[1];
        free_trial(last);
        try_call(last, event, call, runner, bundles);
        tried += last->outcome.was_launched;
    }
    if (trials->call->next)
        cg_json_set(json, "candidates_tried", cg_json_unsigned(tried));
    return ends_the_choice(last) ? last : trials;
}

/* A process's reads carry no context. */
static const struct cg_bundle *saved;

static bool read_saved(uint64_t address, void *to, size_t size)
{
    const unsigned char *bytes = cg_bundle_memory(saved, address, size);

    return bytes && memcpy(to, bytes, size);
}

static cJSON *ask_nobody(const cJSON *question)
{
    (void)question;
    return NULL;
}

/* What was said of the former first candidate goes, and the bundle stands in for the process. */
static void put_first(cJSON *event, cJSON *call, const struct cg_bundle *bundle,
                      bool may_tell_values)
{
    const cJSON *error = cg_json_get(event, "error");
    cJSON *culprit = cg_json_get(event, "culprit");
    cJSON *calls = cg_json_get(culprit, "calls");
    struct cg_process process = {
        .ask = ask_nobody, .read = read_saved, .values_left = may_tell_values ? CG_MOST_VALUES : 0};
    struct cg_evidence evidence;

    cg_json_take(calls, call);
    cg_json_insert(calls, calls->child, call);
    cg_json_remove(culprit, "cause");
    cg_json_remove(culprit, "hints");
    cg_json_remove(culprit, "repeats");
    saved = bundle;
    cg_evidence_gather(&evidence, error, call, &process);
    evidence.value.is_proven = false;
    cg_cause_set(culprit, error, &evidence, &process);
    cg_json_remove(cg_json_get(culprit, "cause"), "writer");
    cg_hints_add(culprit, error);
    saved = NULL;
}

/* The driver gave only the page. */
static void set_exact_address(cJSON *event, uint64_t exact)
{
    const cJSON *culprit = cg_json_get(event, "culprit");
    const cJSON *call = cg_json_first(cg_json_get(culprit, "calls"));
    cJSON *cause = cg_json_get(culprit, "cause");

    cg_json_set(cg_json_get(cg_json_get(event, "error"), "access"), "address", cg_json_hex(exact));
    cg_address_refine(cause, call, cg_argument_buffer(cg_json_get(cause, "address"), call), exact);
}

static void locate(cJSON *event, cJSON *json, struct cg_search *search, bool may_tell_values)
{
    struct cg_fault fault = search->fault;
    cJSON *place = cg_json_set(json, "place", cg_search_place(search));
    bool can_compare = cg_json_get(place, "address") && fault.span;
    bool is_there = can_compare && cg_fault_holds(fault, cg_json_word(place, "address"));

    if (can_compare)
        cg_json_set(json, "match", cg_json_string(is_there ? "same-address" : "other-address"));
    if (!may_tell_values)
        cg_json_remove(place, "address");
    else if (is_there && fault.span > 1)
        set_exact_address(event, cg_json_word(place, "address"));
}

/* The place comes first, and the experiment with no fixed end last. */
static void investigate(cJSON *event, cJSON *json, struct trial *trial, bool may_tell_values)
{
    const cJSON *cause = cg_json_get(cg_json_get(event, "culprit"), "cause");
    cJSON *value = cg_json_get(cause, "value");
    struct cg_fault own = cg_fault_of_replay(&trial->outcome);
    struct cg_experiment experiment = {trial->search.runner, trial->request.bundle, &trial->bundle,
                                       trial->call, trial->search.fault};

    if (is_worth_locating(cg_json_get(event, "error"), &trial->bundle))
        locate(event, json, &trial->search, may_tell_values);
    /* No one element of these could be made harmless. */
    if (cg_json_get(value, "expected") || cg_json_get(value, "ids"))
        return;
    /* A fault elsewhere may have a cause of its own, so its staying says nothing of the value. */
    if (value)
        cg_experiment_on_value(&experiment, value);
    if (own.span)
        experiment.fault = own;
    if (!cg_json_is_true(value, "confirmed") && !cg_json_get(value, "count") &&
        !cg_json_is(cg_json_get(cause, "address"), "place", "argument"))
        cg_json_set(json, "depends_on", cg_experiment_on_buffers(&experiment));
}

static void set_outcome(cJSON *json, const struct trial *trial)
{
    static const char *const matches[] = {"other-error", "other-address", "same-error",
                                          "same-address"};
    enum cg_replay_end end = trial->outcome.end;

    cg_json_set(json, "outcome",
                cg_json_string(trial->request.bundle < 0    ? "skipped"
                               : end == CG_REPLAY_FAULTED   ? "faulted"
                               : end == CG_REPLAY_PASSED    ? "passed"
                               : end == CG_REPLAY_TIMED_OUT ? "timed-out"
                               : end == CG_REPLAY_GPU_TAKEN ? "gpu-taken"
                                                            : "failed"));
    if (end == CG_REPLAY_FAULTED) {
        cg_json_set(json, "code", cg_json_signed(trial->outcome.code));
        cg_json_set(json, "match", cg_json_string(matches[trial->likeness]));
    } else if (end != CG_REPLAY_PASSED) {
        cg_json_set(json, "problem", cg_json_string(trial->outcome.problem));
    }
}

void cg_replay_explain(cJSON *event, struct cg_runner *runner, struct cg_bundles *bundles,
                       bool may_tell_values)
{
    cJSON *culprit = cg_json_get(event, "culprit");
    const cJSON *calls = cg_json_get(culprit, "calls");
    int64_t start = cg_now();
    int faults_left = runner->faults_left;

    if (!cg_json_first(calls))
        return;

    cJSON *json = cg_json_set(culprit, "replay", cg_json_object());
    struct trial trials[2] = {0};
    struct trial *trial = choose(trials, json, event, runner, bundles);

    set_outcome(json, trial);
    if (trial->bundle.unsaved_bytes)
        cg_json_set(json, "unsaved_bytes", cg_json_unsigned(trial->bundle.unsaved_bytes));
    if (trial != trials && faulted_alike(trial, CG_SAME_ERROR))
        put_first(event, trial->call, &trial->bundle, may_tell_values);
    if (faulted_alike(trial, CG_OTHER_ADDRESS))
        investigate(event, json, trial, may_tell_values);
    cg_json_set(json, "faults", cg_json_signed(faults_left - runner->faults_left));
    cg_json_set(json, "milliseconds", cg_json_signed((cg_now() - start) / CG_MILLISECOND));
    free_trial(&trials[0]);
    free_trial(&trials[1]);
}
