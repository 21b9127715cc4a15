#include "preload/call/call.h"

#include <errno.h>

#include "base/clock.h"
#include "base/options.h"
#include "base/util.h"
#include "preload/call/effects.h"
#include "preload/call/failure.h"
#include "preload/call/hooks.h"
#include "preload/call/lifecycle.h"
#include "preload/contents/fill.h"
#include "preload/driver/fault.h"
#include "preload/real/driver.h"
#include "preload/real/status.h"
#include "preload/real/target.h"
#include "preload/report/report.h"
#include "preload/report/run_log.h"
#include "preload/rules/rules.h"
#include "preload/state/arguments.h"
#include "preload/state/devices.h"
#include "preload/state/history.h"

static const struct cg_effect_row *row_of(const struct cg_function *function)
{
    return &cg_effects[function->effect];
}

static struct cg_record *record_of(struct cg_call *call)
{
    if (call->record)
        return call->record;

    const struct cg_effect_row *row = row_of(call->function);
    struct cg_record *enclosing =
        call->outer && !(row->traits & CG_KEPT_BY_OBJECT) ? record_of(call->outer) : NULL;
    call->record = cg_record_new(call->function, call->args, enclosing);
    if (call->record && row->inputs == CG_INPUTS_BEFORE)
        cg_arguments_capture_inputs(call->record, false);
    return call->record;
}

static void list(struct cg_call *call)
{
    if (!call->is_listed)
        call->displaced = cg_history_add(call->record, row_of(call->function)->traits & CG_IS_WORK);
    call->is_listed = true;
}

static void prepare_driver(const struct cg_function *function)
{
    static CG_PROCESS_STATE atomic_bool has_exit_hook;

    cg_driver_load();
    cg_driver_watch();
    if (CG_LIKELY(has_exit_hook) || !(row_of(function)->traits & CG_IS_WORK))
        return;
    /* In case the driver was initialised by a route that the shim does not see. */
    cg_devices_load();
    if (!atomic_exchange(&has_exit_hook, true))
        cg_lifecycle_hook_exit();
}

static void enter_unrecorded(struct cg_call *call)
{
    CG_WITHIN_SHIM;
    row_of(call->function)->unrecorded(call);
}

static __attribute__((noinline)) void enter_recorded(struct cg_call *call)
{
    const struct cg_function *function = call->function;
    const struct cg_effect_row *row = row_of(function);

    CG_WITHIN_SHIM;
    if (function->api == CG_API_DRIVER)
        prepare_driver(function);
    if (record_of(call)) {
        if (function->flags & CG_FLAG_PLACED)
            cg_record_take_stacks(call->record);
        if (row->prepare)
            row->prepare(call);
        if (call->outer ? row->traits & CG_LISTED_INSIDE : !(function->flags & CG_FLAG_QUIET))
            list(call);
        if (function->check || function->api == CG_API_CUDNN) {
            cg_rules_before(call->record);
            cg_report_findings();
        }
        if (CG_UNLIKELY(cg_options.strict))
            cg_strict_before(call);
        if (row->before)
            row->before(call);
        if (CG_UNLIKELY(cg_fills_are_wanted()))
            cg_contents_before(call);
        call->is_entered = true;
    } else if (row->unrecorded) {
        row->unrecorded(call);
    }
}

static bool should_follow(const struct cg_function *function)
{
    if (cg_phase == CG_PHASE_INERT)
        cg_lifecycle_start();
    if (cg_phase == CG_PHASE_ASIDE)
        return row_of(function)->traits &
               (CG_FOLLOWED_ASIDE | (cg_options.fence ? CG_FENCED_ASIDE : 0));
    return cg_phase == CG_PHASE_ACTIVE ||
           (cg_phase == CG_PHASE_FORKED && (row_of(function)->traits & CG_FOLLOWED_FORKED));
}

static bool needs_record(const struct cg_call *call)
{
    const struct cg_function *function = call->function;

    if (row_of(function)->needs_record)
        return row_of(function)->needs_record(call);
    return function->effect || function->check ||
           (!call->outer && !(function->flags & CG_FLAG_QUIET));
}

/* Stands in for any function that returns a status. */
static int give_answer(void)
{
    return cg_thread.current->answer;
}

static void leave_early(struct cg_call *call)
{
    int saved_errno = errno;

    cg_record_release(call->record);
    cg_thread.current = call->outer;
    call->function = NULL;
    errno = saved_errno;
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
    else if (row_of(function)->unrecorded)
        enter_unrecorded(call);
    if (CG_UNLIKELY(function->flags & CG_FLAG_CHECK_ONLY))
        leave_early(call);
    return CG_UNLIKELY(call->is_answered) ? (void *)give_answer : real;
}

static int apply_effect(struct cg_call *call, int status)
{
    const struct cg_effect_row *row = row_of(call->function);

    if (row->inputs == CG_INPUTS_AFTER || (status && row->inputs == CG_INPUTS_ON_FAILURE))
        cg_arguments_capture_inputs(call->record, !status);
    if (!status)
        cg_arguments_capture_outputs(call->record);
    if (row->after)
        status = row->after(call, status);
    if (row->succeeded && !status)
        row->succeeded(call->record);
    if (CG_UNLIKELY(cg_options.strict) && !status)
        cg_strict_succeeded(call->record);
    if (CG_UNLIKELY(cg_fills_are_wanted()))
        cg_contents_after(call, status);
    return status;
}

/* Polling with cuEventQuery, or asking about a host pointer, fails all day long. */
static bool is_noteworthy(const struct cg_function *function, int status)
{
    bool is_routine_probe = (function->flags & CG_FLAG_PROBE) && function->api <= CG_API_RUNTIME &&
                            !cg_status_is_sticky(function, status);

    return !is_routine_probe && !cg_status_is_routine(function, status);
}

static __attribute__((noinline)) int leave_recorded(struct cg_call *call, int status)
{
    CG_WITHIN_SHIM;
    if (cg_phase == CG_PHASE_FORKED && !status) {
        cg_run_log_start();
        atomic_compare_exchange_strong(&cg_phase, &(enum cg_phase){CG_PHASE_FORKED},
                                       CG_PHASE_ACTIVE);
    }
    if (call->is_entered)
        status = apply_effect(call, status);

    bool has_failed =
        status && cg_phase == CG_PHASE_ACTIVE && is_noteworthy(call->function, status);
    if (has_failed ? record_of(call) : call->record) {
        atomic_store_explicit(&call->record->status, status, memory_order_relaxed);
        if (status && !call->record->time)
            call->record->time = cg_now();
        if (has_failed && !call->outer)
            list(call);
        if (has_failed)
            cg_failure_handle(call, status);
        else if (cg_phase == CG_PHASE_ACTIVE &&
                 !(status && cg_status_is_routine(call->function, status)))
            cg_rules_after(call->record);
        cg_report_findings();
        if (has_failed && !call->outer)
            cg_report_failure(call->record);
        cg_record_release(call->record);
        cg_record_release(call->displaced);
    }
    return status;
}

static bool has_repeated(const struct cg_call *call)
{
    CG_WITHIN_SHIM;
    return row_of(call->function)->repeat(call);
}

int cg_leave(struct cg_call *call, int status)
{
    if (!call->function)
        return status;
    if (!call->is_entered && row_of(call->function)->repeat &&
        (status || call->record || !has_repeated(call)))
        enter_recorded(call);
    if (status || call->record)
        status = leave_recorded(call, status);
    cg_thread.current = call->outer;
    return status;
}
