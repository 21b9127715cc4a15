#include "preload/report/report.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/options.h"
#include "base/output.h"
#include "base/shortage.h"
#include "explain/hints.h"
#include "explain/meaning.h"
#include "explain/verdict.h"
#include "preload/host/loader.h"
#include "preload/host/lock.h"
#include "preload/host/process.h"
#include "preload/progress/races.h"
#include "preload/progress/streams.h"
#include "preload/report/run_log.h"
#include "preload/report/trace.h"
#include "preload/report/trace_file.h"
#include "preload/rules/rules.h"
#include "preload/state/failures.h"

/* The writer may need the loader, whose lock a waiting thread could be holding. */
#define LONGEST_WAIT_SECONDS 20
#define MOST_PRINTED_FINDINGS 20
#define MOST_LATER_FAULTS 4
#define MOST_EXPLAINED_SUSPECTS 32
/* Repeats only change counts, which need not be on disk at once. */
#define REWRITE_INTERVAL (10 * CG_SECOND)

/* A trace is replaced by one with a weightier reason. */
enum weight { NO_TRACE, AT_EXIT, FINDING, HANG, FAULT };

static CG_PROCESS_STATE struct cg_lock_REPORT lock;
static CG_PROCESS_STATE int holder_cancel_state;
static CG_PROCESS_STATE cJSON *trace;
static CG_PROCESS_STATE _Atomic enum weight weight;
static CG_PROCESS_STATE atomic_int fault_code;
static CG_PROCESS_STATE atomic_bool is_stale;
static CG_PROCESS_STATE _Atomic int64_t written_at;
static CG_PROCESS_STATE _Atomic uint64_t findings_version;
static CG_PROCESS_STATE atomic_size_t findings_handled;
/* By severity, so that warnings cannot crowd out an error. */
static CG_PROCESS_STATE int findings_printed[2];

void cg_report_start(void)
{
    if (!cg_json_is_available())
        cg_json_start(cg_loader_open_private(CG_JSON_LIBRARY), cg_loader_next_dlsym());
}

static bool enter(void)
{
    struct timespec deadline;

    if (cg_shortage_happened())
        return false;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += LONGEST_WAIT_SECONDS;
    if (!cg_lock_until(&lock, &deadline))
        return false;
    /* A writer that was cancelled would leave no trace, and the lock taken. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &holder_cancel_state);
    return true;
}

static void leave(void)
{
    int cancel_state = holder_cancel_state;

    cg_unlock(&lock);
    pthread_setcancelstate(cancel_state, NULL);
}

static const char *write_trace(void)
{
    is_stale = false;
    cg_trace_refresh(trace);

    const char *whereabouts = cg_trace_file_write(trace);
    cg_run_log_trace(whereabouts);
    written_at = cg_now();
    return whereabouts;
}

static void replace_trace(enum weight new_weight, cJSON *error, cJSON *culprit)
{
    static const char *const reasons[] = {NULL, "exit", "finding", "hang", "sticky-error"};

    cg_json_delete(trace);
    trace = cg_trace_new(reasons[new_weight], error, culprit);
    weight = new_weight;
}

static void print(struct cg_text *text, enum cg_outcome outcome)
{
    if (!cg_shortage_happened()) {
        if (outcome != CG_OUTCOME_HEALTHY)
            cg_run_log_verdict(outcome, cg_text_string(text));
        cg_write_all(STDERR_FILENO, text->data, text->length);
    }
    cg_text_free(text);
}

static void write_and_tell(const cJSON *event)
{
    struct cg_text text = {0};

    cg_verdict(&text, trace, event, write_trace());
    print(&text, weight == FAULT ? CG_OUTCOME_FAULT : CG_OUTCOME_HANG);
}

static void say_without_json(const char *what)
{
    cg_say("%s. No trace can be written: libcjson.so.1 was not found. Keep the folder "
           "cudaguard-libs beside libcudaguard.so, or install cJSON.",
           what);
}

/* On hardware one context's fault often kills the others, whose work is then innocent. */
static bool follows_from_earlier_fault(const struct cg_context *dead)
{
    for (const struct cg_context *context = cg_contexts(); context; context = context->next)
        if (context->is_alive && context->has_faulted)
            return true;
    /* It may have been reset while this thread waited for the one that reported it. */
    return !dead || dead->has_faulted;
}

static void explain(const struct cg_suspects *suspects, int code, int device,
                    struct cg_record *noticer)
{
    /* These come first because a verdict shows only the first few, and there is at most one. */
    if (noticer || suspects->count)
        cg_rules_fault(noticer ? noticer : suspects->items->call, code, device);
    for (size_t i = 0; i < suspects->count && i < MOST_EXPLAINED_SUSPECTS; i++) {
        cg_races_explain(suspects->items[i].call);
        cg_rules_suspect(suspects->items[i].call, suspects->items[i].node, code);
    }
    /* The verdict speaks of these; they are not printed on their own. */
    findings_handled = cg_finding_count();
}

static void report_fault(int code, struct cg_context *context, struct cg_record *noticer)
{
    int device = context ? context->device : CG_NO_DEVICE;
    struct cg_suspects suspects;

    cg_suspects_of_fault(&suspects, code, context);
    explain(&suspects, code, device, noticer);
    if (weight < FAULT) {
        replace_trace(FAULT, cg_error_json(code, device, noticer),
                      cg_hints_add(cg_culprit_json(&suspects), code));
        write_and_tell(trace);
    } else if (cg_json_length(cg_json_get(trace, "later_faults")) < MOST_LATER_FAULTS) {
        cJSON *list = cg_json_get(trace, "later_faults");
        cJSON *event = cg_json_push(
            list ? list : cg_json_set(trace, "later_faults", cg_json_array()), cg_json_object());

        cg_json_set(event, "error", cg_error_json(code, device, noticer));
        cg_json_set(event, "culprit", cg_hints_add(cg_culprit_json(&suspects), code));
        write_and_tell(event);
    }
    cg_suspects_free(&suspects);
}

bool cg_report_fault(int code, struct cg_context *context, struct cg_record *noticer)
{
    if (!enter())
        return !fault_code;
    cg_run_log_mark(CG_OUTCOME_FAULT);

    bool is_first = !fault_code;
    if (is_first || !follows_from_earlier_fault(context)) {
        if (cg_json_is_available())
            report_fault(code, context, noticer);
        else
            say_without_json(cg_meaning_of(code)->title);
    }
    if (is_first)
        fault_code = code;
    if (context)
        context->has_faulted = true;
    leave();
    return is_first;
}

int cg_report_fault_code(void)
{
    return fault_code;
}

void cg_report_later_error(struct cg_record *call, bool is_echo)
{
    bool is_new = cg_failures_add(CG_AFTER_FAULT, call, is_echo);

    is_stale = true;
    if (!is_new || weight < FAULT || !enter())
        return;
    if (is_echo)
        cg_trace_program_told(trace, call);
    cg_trace_call_returned(trace, call);
    write_trace();
    leave();
}

void cg_report_returned(const struct cg_record *call)
{
    if (weight == NO_TRACE || !enter())
        return;
    cg_trace_call_returned(trace, call);
    is_stale = true;
    leave();
}

void cg_report_hang(const struct cg_suspects *stuck)
{
    if (!enter())
        return;
    cg_run_log_mark(CG_OUTCOME_HANG);
    if (!cg_json_is_available()) {
        say_without_json("GPU work has stopped making progress");
    } else if (weight <= HANG) {
        replace_trace(HANG, NULL, cg_culprit_json(stuck));
        write_and_tell(trace);
    }
    leave();
}

static void start_finding_trace(const struct cg_finding *finding)
{
    struct cg_suspect suspect = {.call = finding->call};

    replace_trace(FINDING, NULL,
                  finding->is_bystander ? NULL
                                        : cg_culprit_json(&(struct cg_suspects){
                                              CG_EXACT, .count = 1, .items = &suspect}));
}

static void print_finding(const struct cg_finding *finding, const char *whereabouts)
{
    enum cg_severity severity = cg_rule_severity(finding->rule);
    int printed = findings_printed[severity]++;
    struct cg_text text = {0};

    if (printed >= MOST_PRINTED_FINDINGS) {
        if (printed == MOST_PRINTED_FINDINGS)
            cg_say("further %s are not printed; a trace lists them",
                   severity == CG_ERROR ? "errors" : "warnings");
        return;
    }
    if (!cg_json_is_available()) {
        say_without_json(finding->message);
        return;
    }

    char *folder = getcwd(NULL, 0);
    cJSON *json = cg_finding_json(finding);
    cg_verdict_of_finding(&text, json, folder, whereabouts);
    print(&text, whereabouts ? CG_OUTCOME_FINDING : CG_OUTCOME_HEALTHY);
    cg_json_delete(json);
    free(folder);
}

/* Returns whether one of them is an error. */
static bool handle_new_findings(void)
{
    const char *whereabouts = NULL;
    bool has_error = false;

    for (size_t count = cg_finding_count(); findings_handled < count; findings_handled++) {
        const struct cg_finding *finding = cg_finding(findings_handled);
        bool is_error = cg_rule_severity(finding->rule) == CG_ERROR;

        if (is_error)
            cg_run_log_mark(CG_OUTCOME_FINDING);
        if (is_error && !has_error && cg_json_is_available()) {
            if (weight < FINDING)
                start_finding_trace(finding);
            whereabouts = write_trace();
            /* The flagged call has yet to return its status. */
            is_stale = true;
        }
        has_error |= is_error;
        if (is_error || finding->is_urgent || cg_options.warnings)
            print_finding(finding, is_error ? whereabouts : NULL);
    }
    return has_error;
}

void cg_report_findings(void)
{
    uint64_t version = cg_findings_version();

    if (CG_LIKELY(version == findings_version))
        return;
    is_stale = true;

    bool is_due = weight != NO_TRACE && cg_now() - written_at > REWRITE_INTERVAL;
    if (findings_handled < cg_finding_count() || is_due) {
        if (!enter())
            return;
        if (handle_new_findings() && cg_options.on_finding == CG_ON_FINDING_ABORT)
            abort();
        if (is_due && is_stale)
            write_trace();
        leave();
    }
    findings_version = version;
}

void cg_report_exit(void)
{
    if (!cg_json_is_available() || !enter())
        return;
    if (weight == NO_TRACE && cg_options.trace_at_exit) {
        replace_trace(AT_EXIT, NULL, NULL);
        is_stale = true;
    }
    if (weight != NO_TRACE && is_stale)
        write_trace();
    leave();
}
