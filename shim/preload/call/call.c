#include "preload/call/call.h"

#include <errno.h>

#include "base/clock.h"
#include "base/options.h"
#include "base/util.h"
#include "preload/call/effects.h"
#include "preload/call/failure.h"
#include "preload/call/hooks.h"
#include "preload/call/lifecycle.h"
#include "preload/real/driver.h"
#include "preload/real/status.h"
#include "preload/real/target.h"
#include "preload/report/report.h"
#include "preload/report/run_log.h"
#include "preload/rules/rules.h"
#include "preload/state/arguments.h"
#include "preload/state/devices.h"
#include "preload/state/history.h"

/* A setter's arrays are needed only once it has succeeded, and are then known to be readable. */
static bool captures_late(const struct cg_function *function)
{
    return function->effect == CG_EFFECT_SET && !function->check;
}

/* The driver's launch has the same shape, so the runtime's matters only if that is not reached. */
static bool captures_on_failure(const struct cg_function *function)
{
    return function->check == CG_CHECK_RUNTIME_LAUNCH;
}

static struct cg_record *record_of(struct cg_call *call)
{
    if (call->record)
        return call->record;

    /* A descriptor keeps its setters' records, and must not keep their callers' descriptors too. */
    enum cg_effect effect = call->function->effect;
    bool is_kept =
        effect == CG_EFFECT_CREATE || effect == CG_EFFECT_SET || effect == CG_EFFECT_DERIVE;
    struct cg_record *enclosing = call->outer && !is_kept ? record_of(call->outer) : NULL;
    call->record = cg_record_new(call->function, call->args, enclosing);
    if (call->record && !captures_late(call->function) && !captures_on_failure(call->function))
        cg_arguments_capture_inputs(call->record, false);
    return call->record;
}

static void list(struct cg_call *call)
{
    if (!call->is_listed)
        call->displaced = cg_history_add(call->record, cg_effect_is_work(call->function->effect));
    call->is_listed = true;
}

/* Of what a library does inside a call, only work and memory belong in the history. */
static bool belongs_in_history(const struct cg_call *call)
{
    enum cg_effect effect = call->function->effect;

    if (!call->outer)
        return !(call->function->flags & CG_FLAG_QUIET);
    return cg_effect_is_work(effect) || effect == CG_EFFECT_ALLOCATE || effect == CG_EFFECT_FREE;
}

static void prepare_driver(const struct cg_function *function)
{
    static CG_PROCESS_STATE atomic_bool has_exit_hook;

    cg_driver_load();
    if (CG_LIKELY(has_exit_hook) || !cg_effect_is_work(function->effect))
        return;
    /* In case the driver was initialised by a route that the shim does not see. */
    cg_devices_load();
    if (!atomic_exchange(&has_exit_hook, true))
        cg_lifecycle_hook_exit();
}

static __attribute__((noinline)) void enter_recorded(struct cg_call *call)
{
    const struct cg_function *function = call->function;
    int saved_errno = errno;

    cg_thread.is_in_shim = true;
    if (function->api == CG_API_DRIVER)
        prepare_driver(function);
    if (record_of(call)) {
        if (function->effect == CG_EFFECT_LAUNCH)
            cg_prepare_launch(call->record);
        if (belongs_in_history(call))
            list(call);
        if (function->check || function->api == CG_API_CUDNN) {
            if (function->effect == CG_EFFECT_SET && !call->outer)
                cg_rules_before_setter(call->record);
            cg_rules_before(call->record);
            cg_report_findings();
        }
        if (cg_effect_hooks[function->effect].before)
            cg_effect_hooks[function->effect].before(call);
        call->is_entered = true;
    } else if (function->effect == CG_EFFECT_FREE) {
        cg_free_unrecorded(call);
    }
    cg_thread.is_in_shim = false;
    errno = saved_errno;
}

static bool should_follow(const struct cg_function *function)
{
    if (cg_phase == CG_PHASE_INERT)
        cg_lifecycle_start();
    /* An executable graph that has marks accepts only updates that have them too. */
    if (cg_phase == CG_PHASE_ASIDE)
        return function->effect == CG_EFFECT_GRAPH_UPDATE ||
               function->effect == CG_EFFECT_GRAPH_RELEASE ||
               (cg_options.fence && cg_effect_knows_fences(function->effect));
    return cg_phase == CG_PHASE_ACTIVE ||
           (cg_phase == CG_PHASE_FORKED && function->effect == CG_EFFECT_INIT);
}

static bool needs_record(const struct cg_call *call)
{
    const struct cg_function *function = call->function;

    if (function->effect == CG_EFFECT_POINTER_QUERY)
        return cg_options.fence && cg_pointer_query_matters(call);
    return function->effect || function->check ||
           (!call->outer && !(function->flags & CG_FLAG_QUIET));
}

/* Stands in for any function that returns a status. */
static int give_answer(void)
{
    return cg_thread.current->answer;
}

void *cg_enter(struct cg_call *call, unsigned entry, const uint64_t *args)
{
    const struct cg_function *function = cg_entry_function(entry);
    void *real = cg_target(entry);

    call->function = NULL;
    if ((function->flags & CG_FLAG_PASSIVE) || !real || !cg_frame_is_wanted())
        return real;
    if (CG_UNLIKELY(cg_phase != CG_PHASE_ACTIVE) && !should_follow(function))
        return real;

    cg_frame_push(call, entry, args, real);
    if (needs_record(call))
        enter_recorded(call);
    return CG_UNLIKELY(call->is_answered) ? (void *)give_answer : real;
}

static int apply_effect(struct cg_call *call, int status)
{
    const struct cg_effect_hooks *hooks = &cg_effect_hooks[call->function->effect];

    if (captures_late(call->function) || (status && captures_on_failure(call->function)))
        cg_arguments_capture_inputs(call->record, !status);
    if (!status)
        cg_arguments_capture_outputs(call->record);
    if (hooks->after)
        return hooks->after(call, status);
    if (hooks->succeeded && !status)
        hooks->succeeded(call->record);
    return status;
}

/* Polling with cuEventQuery, or asking about a host pointer, fails all day long. */
static bool is_noteworthy(const struct cg_function *function, int status)
{
    bool is_routine_probe = (function->flags & CG_FLAG_PROBE) && function->api <= CG_API_RUNTIME &&
                            !cg_status_is_sticky(function, status);

    return status && !is_routine_probe && !cg_status_is_routine(function, status);
}

static __attribute__((noinline)) int leave_recorded(struct cg_call *call, int status)
{
    int saved_errno = errno;

    cg_thread.is_in_shim = true;
    if (cg_phase == CG_PHASE_FORKED && !status) {
        cg_run_log_start();
        atomic_compare_exchange_strong(&cg_phase, &(enum cg_phase){CG_PHASE_FORKED},
                                       CG_PHASE_ACTIVE);
    }
    if (call->is_entered)
        status = apply_effect(call, status);

    bool has_failed = cg_phase == CG_PHASE_ACTIVE && is_noteworthy(call->function, status);
    if (has_failed ? record_of(call) : call->record) {
        atomic_store_explicit(&call->record->status, status, memory_order_relaxed);
        if (status && !call->record->time)
            call->record->time = cg_now();
        if (has_failed && !call->outer)
            list(call);
        if (has_failed)
            cg_failure_handle(call, status);
        else if (cg_phase == CG_PHASE_ACTIVE && !cg_status_is_routine(call->function, status))
            cg_rules_after(call->record);
        cg_report_findings();
        cg_record_release(call->record);
        cg_record_release(call->displaced);
    }
    cg_thread.is_in_shim = false;
    errno = saved_errno;
    return status;
}

int cg_leave(struct cg_call *call, int status)
{
    if (!call->function)
        return status;
    if (status || call->record)
        status = leave_recorded(call, status);
    cg_thread.current = call->outer;
    return status;
}
