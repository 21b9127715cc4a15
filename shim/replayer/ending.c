#include "replayer/ending.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

#include "base/clock.h"
#include "base/output.h"

struct cg_outcome_of_replay *cg_outcome;

static bool is_alone;
static char lateness[sizeof cg_outcome->problem];

void cg_ending_prepare(struct cg_order *order)
{
    /* A debugger may run the program more than once. */
    order->outcome = (struct cg_outcome_of_replay){CG_REPLAY_FAILED};
    cg_outcome = &order->outcome;
    is_alone = order->is_alone;
}

void cg_give_up(enum cg_replay_end end, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cg_outcome->problem, sizeof cg_outcome->problem, format, arguments);
    va_end(arguments);
    cg_outcome->end = end;
    if (is_alone)
        cg_say("the replay has no result: %s", cg_outcome->problem);
    _exit(cg_replay_exit_status(end));
}

static void time_out(int signal)
{
    (void)signal;
    if (cg_outcome->end == CG_REPLAY_FAILED) {
        memcpy(cg_outcome->problem, lateness, sizeof lateness);
        cg_outcome->end = CG_REPLAY_TIMED_OUT;
    }
    _exit(cg_replay_exit_status(cg_outcome->end));
}

void cg_end_at(int64_t deadline, const char *problem)
{
    int64_t left = deadline ? CG_MAX(deadline - cg_now(), CG_MICROSECOND) : 0;
    struct itimerval timer = {.it_value = {left / CG_SECOND, left % CG_SECOND / CG_MICROSECOND}};

    snprintf(lateness, sizeof lateness, "%s", problem);
    signal(SIGALRM, time_out);
    setitimer(ITIMER_REAL, &timer, NULL);
}
