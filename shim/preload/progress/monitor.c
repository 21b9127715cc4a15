#include "preload/progress/monitor.h"

#include "base/options.h"
#include "base/shortage.h"
#include "base/util.h"
#include "preload/host/process.h"
#include "preload/host/thread.h"
#include "preload/progress/breadcrumbs.h"
#include "preload/progress/probe.h"
#include "preload/progress/streams.h"
#include "preload/real/status.h"

#define TICK (100 * CG_MILLISECOND)
/* A thread that stayed would keep alive a process whose own threads have all ended. */
#define IDLE_TICKS 10
#define LONGEST_ROUND (10 * CG_SECOND)

static const struct cg_monitor_hooks *_Atomic hooks;
/* Shared by its thread and the program's, with no lock. */
static CG_PROCESS_STATE struct {
    atomic_bool is_running;
    atomic_bool is_in_round;
    atomic_bool is_exiting;
    _Atomic int64_t exit_began_at;
} monitor;

void cg_monitor_set_hooks(const struct cg_monitor_hooks *given)
{
    hooks = given;
}

/* How long the lane's oldest unfinished operation has been that; -1 if there is none. */
static int64_t stalled_for(struct cg_lane *lane, int64_t now)
{
    cg_lane_trim(lane);
    /* Threads that go on launching must not hold up the exit. */
    if (!lane->first || (monitor.exit_began_at && lane->first->enqueued_at > monitor.exit_began_at))
        return -1;
    if (lane->first->ticket != lane->stalled_ticket) {
        lane->stalled_ticket = lane->first->ticket;
        lane->stalled_since = now;
        lane->hang_reported = false;
    }
    return now - lane->stalled_since;
}

static bool is_watched(const struct cg_context *context)
{
    return context->is_alive && !context->has_faulted && !cg_shortage_happened();
}

/* The longest stall in the context; -1 if it has no unfinished work. */
static int64_t longest_stall(struct cg_context *context, int64_t now, bool *has_new_hang)
{
    int64_t longest = -1;

    for (struct cg_lane *lane = context->lanes; lane; lane = lane->next) {
        cg_breadcrumbs_catch_up(lane);
        cg_lock(&lane->lock);
        int64_t stall = stalled_for(lane, now);
        if (cg_options.hang && stall >= cg_options.hang && !lane->hang_reported)
            *has_new_hang = true;
        cg_unlock(&lane->lock);
        longest = CG_MAX(longest, stall);
    }
    return longest;
}

static void probe(struct cg_context *context)
{
    int64_t now = cg_now();
    CUresult result = cg_probe_context(context->handle, &context->is_alive);

    if (cg_code_is_sticky(result))
        hooks->fault(result, context);
    else if (result == CUDA_SUCCESS && context->legacy)
        cg_lane_finished_before(context->legacy, now);
}

/* Streams that got stuck at about the same time make one report. */
static void report_hang(int64_t now)
{
    struct cg_suspects stuck = {0};

    for (struct cg_context *context = cg_contexts(); context; context = context->next) {
        for (struct cg_lane *lane = context->lanes; is_watched(context) && lane;
             lane = lane->next) {
            CG_HOLD(&lane->lock);
            if (stalled_for(lane, now) >= cg_options.hang / 2) {
                lane->hang_reported = true;
                /* Otherwise finished work looks the same as stuck work. */
                if (cg_breadcrumbs_would_tell(lane, lane->first->ticket))
                    cg_suspects_add_stuck(&stuck, lane);
            }
        }
    }
    cg_suspects_conclude(&stuck);
    if (stuck.count)
        hooks->hang(&stuck);
    cg_suspects_free(&stuck);
}

/* Returns whether any work is unfinished. The driver is asked only where nothing moves. */
static bool check_contexts(int64_t least_stall)
{
    int64_t now = cg_now();
    bool is_busy = false;
    bool has_new_hang = false;

    cg_contexts_begin_visit();
    for (struct cg_context *context = cg_contexts(); context; context = context->next) {
        int64_t stall = is_watched(context) ? longest_stall(context, now, &has_new_hang) : -1;

        if (stall >= least_stall)
            probe(context);
        is_busy |= stall >= 0;
    }
    if (has_new_hang)
        report_hang(now);
    cg_contexts_end_visit();
    return is_busy;
}

static bool take_round(void)
{
    monitor.is_in_round = true;
    bool is_busy = !monitor.is_exiting && check_contexts(1);
    monitor.is_in_round = false;
    return is_busy;
}

static void *watch(void *unused)
{
    hooks->thread_started();
    pthread_setname_np(pthread_self(), "cudaguard");
    do {
        for (int idle = 0; idle < IDLE_TICKS; idle = take_round() ? 0 : idle + 1)
            cg_sleep(TICK);
        monitor.is_running = false;
        /* Work that came just now found the thread still running, and did not start another. */
    } while (take_round() && !atomic_exchange(&monitor.is_running, true));
    return unused;
}

void cg_monitor_final_check(void)
{
    if (atomic_exchange(&monitor.is_exiting, true))
        return;
    monitor.exit_began_at = cg_now();
    for (int64_t deadline = cg_now() + LONGEST_ROUND; monitor.is_in_round && cg_now() < deadline;)
        cg_sleep(CG_MILLISECOND);
    for (int64_t deadline = cg_now() + cg_options.wait; check_contexts(0) && cg_now() < deadline;)
        cg_sleep(CG_MILLISECOND);
}

void cg_monitor_drain(struct cg_context *context, int64_t limit)
{
    int64_t deadline = cg_now() + limit;
    bool has_new_hang;

    while (is_watched(context) && !cg_probes_forbidden() &&
           longest_stall(context, cg_now(), &has_new_hang) >= 0) {
        probe(context);
        if (cg_now() >= deadline)
            return;
        cg_sleep(CG_MILLISECOND);
    }
}

void cg_monitor_wake(void)
{
    if (CG_LIKELY(monitor.is_running) || monitor.is_exiting ||
        atomic_exchange(&monitor.is_running, true))
        return;
    cg_thread_start(watch);
}
