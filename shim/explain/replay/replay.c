#include "explain/replay/replay.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "bundle/file.h"
#include "explain/cause.h"
#include "explain/hints.h"
#include "explain/replay/experiment.h"
#include "explain/replay/place.h"

/* Left for the place and the experiments, however many candidates fault in other ways. */
#define RESERVED_FAULTS 3

/* One candidate's replay, as it is. */
struct trial {
    cJSON *call;
    int fd;
    struct cg_outcome_of_replay outcome;
    enum cg_likeness likeness;
};

static struct trial try_call(struct cg_runner *runner, struct cg_bundles *bundles, cJSON *call,
                             struct cg_fault fault)
{
    const char *problem = "";
    struct trial trial = {.call = call, .fd = cg_bundles_get(bundles, call, &problem)};
    struct cg_replay replay;

    if (trial.fd < 0) {
        snprintf(trial.outcome.problem, sizeof trial.outcome.problem, "%s", problem);
        return trial;
    }
    cg_replay_run(runner, &(struct cg_replay_request){.bundle = trial.fd}, &replay);
    trial.outcome = replay.outcome;
    trial.likeness = cg_faults_compare(cg_fault_of_replay(&replay.outcome), fault);
    cg_replay_free(&replay);
    return trial;
}

static bool faulted_alike(const struct trial *trial, enum cg_likeness least)
{
    return trial->outcome.end == CG_REPLAY_FAULTED && trial->likeness >= least;
}

/* The first that faults where the program did; failing that, the first candidate's. */
static struct trial choose(cJSON *json, struct cg_runner *runner, struct cg_bundles *bundles,
                           const cJSON *calls, struct cg_fault fault)
{
    struct trial first = try_call(runner, bundles, cg_json_first(calls), fault);
    struct trial trial = first;
    uint64_t tried = first.outcome.was_launched;

    for (int i = 1;
         i < CG_MOST_BUNDLES && trial.call->next && !faulted_alike(&trial, CG_SAME_ERROR) &&
         trial.outcome.end != CG_REPLAY_GPU_TAKEN && runner->faults_left > RESERVED_FAULTS &&
         cg_now() < runner->deadline;
         i++) {
        trial = try_call(runner, bundles, trial.call->next, fault);
        tried += trial.outcome.was_launched;
    }
    if (first.call->next)
        cg_json_set(json, "candidates_tried", cg_json_unsigned(tried));
    return faulted_alike(&trial, CG_SAME_ERROR) || trial.outcome.end == CG_REPLAY_GPU_TAKEN ? trial
                                                                                            : first;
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
    cg_hints_add(culprit, (int)cg_json_word(error, "code"));
    saved = NULL;
}

/* The driver gave only the page. */
static void set_exact_address(cJSON *event, struct cg_fault fault, uint64_t exact)
{
    cJSON *address = cg_json_get(cg_json_get(cg_json_get(event, "culprit"), "cause"), "address");
    uint64_t distance = cg_json_word(address, "distance");
    uint64_t within = exact - fault.start;

    cg_json_set(cg_json_get(cg_json_get(event, "error"), "access"), "address", cg_json_hex(exact));
    if (cg_json_get(address, "distance"))
        cg_json_set(address, "distance",
                    cg_json_unsigned(distance + (cg_json_is(address, "place", "past-end")
                                                     ? within
                                                     : fault.span - within)));
}

/* An assertion has told its own line and thread. Only line information can add to that. */
static bool is_worth_locating(const cJSON *error, const struct cg_bundle *bundle)
{
    static const char lines[] = ".debug_line";

    return !cg_json_get(error, "assertion") ||
           memmem(bundle->image.data, bundle->image.size, lines, sizeof lines);
}

static void locate(cJSON *event, cJSON *json, const struct cg_experiment *experiment,
                   bool may_tell_values)
{
    struct cg_fault fault = cg_fault_of_error(cg_json_get(event, "error"));
    cJSON *place = cg_json_set(
        json, "place",
        cg_replay_locate(experiment->runner, &(struct cg_replay_request){.bundle = experiment->fd},
                         experiment->bundle, fault));
    bool is_there =
        cg_json_get(place, "address") && cg_fault_holds(fault, cg_json_word(place, "address"));

    if (is_there)
        cg_json_set(json, "match", cg_json_string("same-address"));
    if (!may_tell_values)
        cg_json_remove(place, "address");
    else if (is_there && fault.span > 1)
        set_exact_address(event, fault, cg_json_word(place, "address"));
}

/* The quick and telling experiment comes first, and the one with no end last. */
static void investigate(cJSON *event, cJSON *json, const struct cg_experiment *experiment,
                        bool may_tell_values)
{
    const cJSON *cause = cg_json_get(cg_json_get(event, "culprit"), "cause");
    cJSON *value = cg_json_get(cause, "value");

    if (value)
        cg_experiment_on_value(experiment, value);
    if (is_worth_locating(cg_json_get(event, "error"), experiment->bundle))
        locate(event, json, experiment, may_tell_values);
    if (!cg_json_is_true(value, "confirmed") && !cg_json_get(value, "count") &&
        !cg_json_is(cg_json_get(cause, "address"), "place", "argument"))
        cg_json_set(json, "depends_on", cg_experiment_on_buffers(experiment));
}

static void set_outcome(cJSON *json, const struct trial *trial)
{
    static const char *const matches[] = {"other-error", "other-address", "same-error",
                                          "same-address"};
    enum cg_replay_end end = trial->outcome.end;

    cg_json_set(json, "outcome",
                cg_json_string(trial->fd < 0                ? "skipped"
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
    struct trial trial =
        choose(json, runner, bundles, calls, cg_fault_of_error(cg_json_get(event, "error")));
    struct cg_bundle bundle = {0};
    struct cg_text problem = {0};

    set_outcome(json, &trial);
    if (trial.outcome.was_launched && cg_bundle_read(trial.fd, &bundle, &problem)) {
        if (bundle.unsaved_bytes)
            cg_json_set(json, "unsaved_bytes", cg_json_unsigned(bundle.unsaved_bytes));
        if (trial.call != calls->child)
            put_first(event, trial.call, &bundle, may_tell_values);
        if (faulted_alike(&trial, CG_OTHER_ADDRESS))
            investigate(event, json,
                        &(struct cg_experiment){runner, trial.fd, &bundle, trial.call,
                                                cg_fault_of_replay(&trial.outcome)},
                        may_tell_values);
    }
    cg_json_set(json, "faults", cg_json_signed(faults_left - runner->faults_left));
    cg_json_set(json, "milliseconds", cg_json_signed((cg_now() - start) / CG_MILLISECOND));
    cg_bundle_free(&bundle);
    cg_text_free(&problem);
}
