#include "preload/progress/turn.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

/* Then a waiter sleeps: with few cores, it would keep the one whose turn it is from running. */
#define LONGEST_SPIN (50 * CG_MICROSECOND)

struct cg_turn_waiter {
    struct cg_turn_waiter *next;
    atomic_int is_granted; /* a futex */
};

/* The link that points to `waiter`, or with NULL the queue's end. */
static struct cg_turn_waiter **link_to(struct cg_turn *turn, const struct cg_turn_waiter *waiter)
{
    struct cg_turn_waiter **link = &turn->waiters;

    while (*link != waiter)
        link = &(*link)->next;
    return link;
}

static void sleep_until_granted(struct cg_turn_waiter *self, int64_t limit)
{
    struct timespec span = {limit / CG_SECOND, limit % CG_SECOND};

    syscall(SYS_futex, &self->is_granted, FUTEX_WAIT_PRIVATE, false, &span);
}

static bool wait_in_line(struct cg_turn *turn, struct cg_turn_waiter *self, int64_t limit)
{
    int64_t start = cg_now();
    int64_t now = start;

    limit = cg_backoff_limit(&turn->backoff, limit, now);
    for (; !self->is_granted && now - turn->taken_at < limit; now = cg_now())
        if (now - start > LONGEST_SPIN)
            sleep_until_granted(self, limit - (now - turn->taken_at));

    cg_lock(&turn->lock);
    bool is_granted = self->is_granted;
    if (!is_granted)
        *link_to(turn, self) = self->next;
    cg_unlock(&turn->lock);
    /* Those who did not have to wait at all say nothing about what waiting costs. */
    if (!is_granted && now != start)
        cg_backoff_timed_out(&turn->backoff, now);
    return is_granted;
}

bool cg_turn_take(struct cg_turn *turn, int64_t limit)
{
    struct cg_turn_waiter self = {0};

    cg_lock(&turn->lock);
    bool was_free = !turn->is_taken;
    if (was_free) {
        turn->is_taken = true;
        turn->taken_at = cg_now();
    } else {
        *link_to(turn, NULL) = &self;
    }
    cg_unlock(&turn->lock);
    return was_free || wait_in_line(turn, &self, limit);
}

void cg_turn_pass(struct cg_turn *turn)
{
    CG_HOLD(&turn->lock);
    struct cg_turn_waiter *next = turn->waiters;
    turn->is_taken = next != NULL;
    if (next) {
        turn->waiters = next->next;
        turn->taken_at = cg_now();
        next->is_granted = true;
        /* The waiter is still there: it takes the lock before it leaves. */
        syscall(SYS_futex, &next->is_granted, FUTEX_WAKE_PRIVATE, 1);
    }
}
