#include "preload/fence/canary.h"

#include <string.h>

#include "base/options.h"
#include "base/util.h"
#include "preload/host/lock.h"
#include "preload/host/pages.h"
#include "preload/host/process.h"
#include "preload/progress/pause.h"
#include "preload/progress/probe.h"
#include "preload/real/driver.h"
#include "preload/rules/findings.h"
#include "preload/rules/launch.h"
#include "preload/state/tally.h"

/* Small and finite in every floating-point type, since a correct kernel may multiply it by 0. */
#define PATTERN 0xa5
#define MOST_CHECKS 1024

struct cg_canary_check {
    atomic_bool is_sent;
    struct cg_mark done;
    struct cg_slot *slot;
    struct cg_record *launch;
    struct cg_pointer pointer;
    unsigned char before[CG_MOST_SLACK];
    unsigned char after[CG_MOST_SLACK];
};

/* In pinned memory. */
struct cg_canaries {
    struct cg_lock_CANARY_COLLECTION collect_lock; /* for `collected` */
    _Atomic uint64_t begun;
    _Atomic uint64_t collected;
    struct cg_lock_CANARY_STREAM stream_lock; /* for the next three */
    CUstream stream;
    struct cg_backoff backoff;
    unsigned char seen[CG_MOST_SLACK];
    unsigned char pattern[CG_MOST_SLACK];
    struct cg_canary_check checks[MOST_CHECKS];
};

/* Stands for the call where a check of the shim's own has made the finding. */
static const struct cg_function own_check = {.name = "a check of the fence"};

static struct cg_canaries *create_canaries(void)
{
    struct cg_canaries *canaries = cg_pages_map(sizeof *canaries);

    if (!canaries)
        return NULL;
    madvise(canaries, sizeof *canaries, MADV_DONTFORK);
    memset(canaries->pattern, PATTERN, sizeof canaries->pattern);
    if (CG_DRIVER(cuMemHostRegister_v2, canaries, sizeof *canaries, 0) != CUDA_SUCCESS) {
        munmap(canaries, sizeof *canaries);
        return NULL;
    }
    CG_DRIVER(cuStreamCreate, &canaries->stream, CU_STREAM_NON_BLOCKING);
    return canaries;
}

static uint64_t canary_of(const struct cg_slot *slot)
{
    return slot->mapping.start + slot->mapping.bytes - slot->slack;
}

/* The stream shares hardware queues with the program's, so it can be held up without end. */
static bool drain(struct cg_canaries *canaries)
{
    int64_t start = cg_now();
    int64_t limit = cg_backoff_limit(&canaries->backoff, cg_options.wait, start);
    CUresult result;

    while ((result = cg_probe_stream(canaries->stream)) == CUDA_ERROR_NOT_READY) {
        int64_t now = cg_now();

        if (now - start >= CG_MAX(limit, CG_MILLISECOND)) {
            cg_backoff_timed_out(&canaries->backoff, now);
            break;
        }
        cg_pause(now - start);
    }
    return result == CUDA_SUCCESS;
}

void cg_canary_lay(struct cg_slot *slot)
{
    static CG_PROCESS_STATE struct cg_lock_CANARY_CREATION creating;
    struct cg_arena *arena = slot->arena;

    if (!slot->slack)
        return;
    cg_lock(&creating);
    if (!arena->canaries)
        arena->canaries = create_canaries();
    cg_unlock(&creating);

    struct cg_canaries *canaries = arena->canaries;
    if (!canaries || !canaries->stream)
        return;
    CG_HOLD(&canaries->stream_lock);
    slot->awaits_canary = cg_probe_stream(canaries->stream) == CUDA_SUCCESS &&
                          CG_DRIVER(cuMemcpyHtoDAsync_v2, canary_of(slot), canaries->pattern,
                                    slot->slack, canaries->stream) == CUDA_SUCCESS;
    if (slot->awaits_canary && drain(canaries)) {
        slot->has_canary = true;
        slot->awaits_canary = false;
    }
}

/* The changed bytes are [first, end), which is empty if there are none. */
struct damage {
    uint32_t first;
    uint32_t end;
};

static struct damage damage_in(const unsigned char *bytes, uint32_t count)
{
    struct damage damage = {0, count};

    while (damage.end && bytes[damage.end - 1] == PATTERN)
        damage.end--;
    while (damage.first < damage.end && bytes[damage.first] == PATTERN)
        damage.first++;
    return damage;
}

static void flag_earlier(struct cg_record *call, struct damage damage,
                         const struct cg_allocation *buffer, bool is_reused)
{
    cg_flag_with(call, CG_RULE_FENCE_OVERRUN_EARLIER,
                 (struct cg_evidence){.allocation = buffer, .is_bystander = true},
                 "earlier work wrote to bytes %lu to %lu of the buffer at %#lx, which has only "
                 "%lu%s. Look at graphs, and at kernels that get the address from memory",
                 buffer->size + damage.first, buffer->size + damage.end - 1, buffer->base,
                 buffer->size, is_reused ? " (or past one that had its place before)" : "");
}

static void flag_launch(const struct cg_canary_check *check, struct damage damage,
                        const struct cg_allocation *buffer)
{
    struct cg_text kernel = {0};

    cg_launch_describe_kernel(&kernel, check->launch->launch->kernel->name);
    cg_flag_with(check->launch, CG_RULE_FENCE_OVERRUN, (struct cg_evidence){.allocation = buffer},
                 "%s wrote past the end of argument %u (%#lx): to bytes %lu to %lu of a buffer "
                 "that has only %lu. Check its bounds or its mask",
                 cg_text_string(&kernel), check->pointer.param, check->pointer.address,
                 buffer->size + damage.first, buffer->size + damage.end - 1, buffer->size);
    cg_text_free(&kernel);
}

static void compare(const struct cg_canary_check *check)
{
    struct cg_slot *slot = check->slot;
    struct damage after = damage_in(check->after, slot->slack);
    struct cg_allocation buffer;

    cg_tally(CG_TALLY_CHECKED_CANARIES);
    if (cg_keeps(CG_RULE_FENCE_OVERRUN, !after.end) ||
        !cg_allocation_find_as_of(canary_of(slot) - 1, check->launch->seq, &buffer) ||
        atomic_exchange(&slot->is_overwritten, true))
        return;

    struct damage before = damage_in(check->before, slot->slack);
    if (cg_breaks(CG_RULE_FENCE_OVERRUN_EARLIER, before.end))
        flag_earlier(check->launch, before, &buffer, slot->is_reused);
    else
        flag_launch(check, after, &buffer);
}

static CUresult copy_out(unsigned char *to, const struct cg_slot *slot, uint64_t stream)
{
    return CG_DRIVER(cuMemcpyDtoHAsync_v2, to, canary_of(slot), slot->slack, (CUstream)stream);
}

static struct cg_canary_check *begin_check(struct cg_canaries *canaries)
{
    uint64_t number = canaries->begun;

    do {
        if (number - canaries->collected >= MOST_CHECKS)
            return NULL;
    } while (!atomic_compare_exchange_weak(&canaries->begun, &number, number + 1));
    return &canaries->checks[number % MOST_CHECKS];
}

void cg_watch_add(struct cg_watch *watch, struct cg_slot *slot, const struct cg_pointer *pointer,
                  struct cg_record *launch)
{
    for (size_t i = 0; i < watch->count; i++)
        if (watch->checks[i]->slot == slot) {
            slot->pins--;
            return;
        }

    struct cg_canary_check *check =
        watch->count < CG_MOST_WATCHED ? begin_check(slot->arena->canaries) : NULL;
    if (!check) {
        cg_tally(CG_TALLY_UNWATCHED);
        slot->pins--;
        return;
    }
    check->slot = slot;
    check->launch = cg_record_retain(launch);
    check->pointer = *pointer;
    watch->checks[watch->count++] = check;
    if (copy_out(check->before, slot, launch->stream) != CUDA_SUCCESS)
        memset(check->before, 0, slot->slack);
}

void cg_watch_end(const struct cg_watch *watch)
{
    for (size_t i = 0; i < watch->count; i++) {
        struct cg_canary_check *check = watch->checks[i];

        if (copy_out(check->after, check->slot, check->launch->stream) != CUDA_SUCCESS)
            memset(check->after, PATTERN, check->slot->slack);
    }
}

void cg_watch_submit(const struct cg_watch *watch, struct cg_mark done)
{
    for (size_t i = 0; i < watch->count; i++) {
        watch->checks[i]->done = done;
        watch->checks[i]->is_sent = true;
    }
}

static void finish_oldest(struct cg_canaries *canaries)
{
    struct cg_canary_check *check = &canaries->checks[canaries->collected % MOST_CHECKS];

    check->slot->pins--;
    cg_record_release(check->launch);
    check->is_sent = false;
    canaries->collected++;
}

void cg_canaries_collect(struct cg_arena *arena)
{
    struct cg_canaries *canaries = arena->canaries;

    /* Whoever has the lock does this thread's part too. */
    if (!canaries || canaries->collected == canaries->begun ||
        !cg_try_lock(&canaries->collect_lock))
        return;
    while (canaries->collected < canaries->begun) {
        const struct cg_canary_check *check = &canaries->checks[canaries->collected % MOST_CHECKS];

        if (!check->is_sent || cg_lane_reached(check->done.lane) < check->done.ticket)
            break;
        if (arena->is_alive && check->done.lane->context->is_alive)
            compare(check);
        finish_oldest(canaries);
    }
    cg_unlock(&canaries->collect_lock);
}

void cg_canaries_end(struct cg_arena *arena)
{
    struct cg_canaries *canaries = arena->canaries;

    if (!canaries)
        return;
    CG_HOLD(&canaries->collect_lock);
    while (canaries->collected < canaries->begun &&
           canaries->checks[canaries->collected % MOST_CHECKS].is_sent)
        finish_oldest(canaries);
    if (canaries->collected == canaries->begun) {
        uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
        uintptr_t first = CG_ROUND_UP((uintptr_t)canaries->checks, page);

        madvise((void *)first, (uintptr_t)(canaries + 1) - first, MADV_DONTNEED);
    }
}

static void flag_own_check(struct cg_slot *slot, struct damage damage)
{
    struct cg_allocation buffer;

    if (!cg_allocation_find(canary_of(slot) - 1, &buffer) ||
        atomic_exchange(&slot->is_overwritten, true))
        return;

    struct cg_record *call = cg_record_new(&own_check, &(uint64_t){0}, NULL);
    if (!call)
        return;
    /* It happens at no line of the program's, so the buffer's own stands in. */
    call->stacks = buffer.made.stacks;
    flag_earlier(call, damage, &buffer, slot->is_reused);
    cg_record_release(call);
}

bool cg_canary_check_now(struct cg_slot *slot)
{
    struct cg_canaries *canaries = slot->arena->canaries;
    struct damage damage = {0, 0};

    if (slot->is_stuck)
        return false;
    if (!slot->awaits_canary && (!slot->has_canary || slot->is_overwritten))
        return true;
    if (!slot->arena->is_alive)
        return true;
    CG_ENTER_CONTEXT(entered, slot->arena->context);
    if (entered != CUDA_SUCCESS)
        return true;
    cg_lock(&canaries->stream_lock);
    bool is_done = cg_probe_stream(canaries->stream) == CUDA_SUCCESS;
    if (!is_done) {
        is_done = !slot->awaits_canary;
    } else if (copy_out(canaries->seen, slot, (uintptr_t)canaries->stream) == CUDA_SUCCESS) {
        is_done = drain(canaries);
        damage = damage_in(canaries->seen, is_done ? slot->slack : 0);
        cg_tally(CG_TALLY_CHECKED_CANARIES);
    }
    cg_unlock(&canaries->stream_lock);
    if (damage.end)
        flag_own_check(slot, damage);
    slot->is_stuck = !is_done;
    return is_done;
}

bool cg_canaries_are_settled(const struct cg_arena *arena)
{
    if (!arena->is_alive)
        return true;
    CG_ENTER_CONTEXT(entered, arena->context);
    return entered == CUDA_SUCCESS && cg_probe_stream(arena->canaries->stream) == CUDA_SUCCESS;
}
