#include "preload/fence/canary.h"

#include <string.h>
#include <sys/mman.h>

#include "base/options.h"
#include "base/util.h"
#include "preload/host/process.h"
#include "preload/progress/pause.h"
#include "preload/progress/probe.h"
#include "preload/real/driver.h"
#include "preload/rules/coverage.h"
#include "preload/rules/findings.h"
#include "preload/rules/launch.h"
#include "preload/state/tally.h"

/* Small and finite in every floating-point type, since a correct kernel may multiply it by 0. */
#define PATTERN 0xa5
#define MOST_LOOKS 1024

struct cg_look {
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
    pthread_mutex_t judge_lock; /* for `judged` */
    _Atomic uint64_t begun;
    _Atomic uint64_t judged;
    pthread_mutex_t stream_lock; /* for the next three */
    CUstream stream;
    struct cg_patience patience;
    unsigned char seen[CG_MOST_SLACK];
    unsigned char pattern[CG_MOST_SLACK];
    struct cg_look looks[MOST_LOOKS];
};

/* Stands for the call where a look of the shim's own has made the finding. */
static const struct cg_function own_look = {.name = "a check of the fence"};

static struct cg_canaries *create_canaries(void)
{
    struct cg_canaries *canaries =
        mmap(NULL, sizeof *canaries, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (canaries == MAP_FAILED)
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
    int64_t limit = cg_patience_left(&canaries->patience, cg_options.wait, start);
    CUresult result;

    while ((result = cg_probe_stream(canaries->stream)) == CUDA_ERROR_NOT_READY) {
        int64_t now = cg_now();

        if (now - start >= CG_MAX(limit, CG_MILLISECOND)) {
            cg_patience_strike(&canaries->patience, now);
            break;
        }
        cg_pause(now - start);
    }
    return result == CUDA_SUCCESS;
}

void cg_canary_lay(struct cg_slot *slot)
{
    static CG_PROCESS_STATE pthread_mutex_t creating;
    struct cg_arena *arena = slot->arena;

    if (!slot->slack)
        return;
    pthread_mutex_lock(&creating);
    if (!arena->canaries)
        arena->canaries = create_canaries();
    pthread_mutex_unlock(&creating);

    struct cg_canaries *canaries = arena->canaries;
    if (!canaries || !canaries->stream)
        return;
    pthread_mutex_lock(&canaries->stream_lock);
    slot->awaits_canary = cg_probe_stream(canaries->stream) == CUDA_SUCCESS &&
                          CG_DRIVER(cuMemcpyHtoDAsync_v2, canary_of(slot), canaries->pattern,
                                    slot->slack, canaries->stream) == CUDA_SUCCESS;
    if (slot->awaits_canary && drain(canaries)) {
        slot->has_canary = true;
        slot->awaits_canary = false;
    }
    pthread_mutex_unlock(&canaries->stream_lock);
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

static void flag_launch(const struct cg_look *look, struct damage damage,
                        const struct cg_allocation *buffer)
{
    struct cg_text kernel = {0};

    cg_launch_describe_kernel(&kernel, look->launch->launch->kernel->name);
    cg_flag_with(look->launch, CG_RULE_FENCE_OVERRUN, (struct cg_evidence){.allocation = buffer},
                 "%s wrote past the end of argument %u (%#lx): to bytes %lu to %lu of a buffer "
                 "that has only %lu. Check its bounds or its mask",
                 cg_text_string(&kernel), look->pointer.param, look->pointer.address,
                 buffer->size + damage.first, buffer->size + damage.end - 1, buffer->size);
    cg_text_free(&kernel);
}

static void judge(const struct cg_look *look)
{
    struct cg_slot *slot = look->slot;
    struct damage after = damage_in(look->after, slot->slack);
    struct cg_allocation buffer;

    cg_coverage_count(CG_FAMILY_CANARIES);
    if (CG_LIKELY(!after.end) ||
        !cg_allocation_find_as_of(canary_of(slot) - 1, look->launch->seq, &buffer) ||
        atomic_exchange(&slot->is_spoiled, true))
        return;

    struct damage before = damage_in(look->before, slot->slack);
    if (before.end)
        flag_earlier(look->launch, before, &buffer, slot->is_reused);
    else
        flag_launch(look, after, &buffer);
}

static CUresult copy_out(unsigned char *to, const struct cg_slot *slot, uint64_t stream)
{
    return CG_DRIVER(cuMemcpyDtoHAsync_v2, to, canary_of(slot), slot->slack, (CUstream)stream);
}

static struct cg_look *begin_look(struct cg_canaries *canaries)
{
    uint64_t number = canaries->begun;

    do {
        if (number - canaries->judged >= MOST_LOOKS)
            return NULL;
    } while (!atomic_compare_exchange_weak(&canaries->begun, &number, number + 1));
    return &canaries->looks[number % MOST_LOOKS];
}

void cg_watch_add(struct cg_watch *watch, struct cg_slot *slot, const struct cg_pointer *pointer,
                  struct cg_record *launch)
{
    for (size_t i = 0; i < watch->count; i++)
        if (watch->looks[i]->slot == slot) {
            slot->pins--;
            return;
        }

    struct cg_look *look =
        watch->count < CG_MOST_WATCHED ? begin_look(slot->arena->canaries) : NULL;
    if (!look) {
        cg_tally(CG_TALLY_UNWATCHED);
        slot->pins--;
        return;
    }
    look->slot = slot;
    look->launch = cg_record_retain(launch);
    look->pointer = *pointer;
    watch->looks[watch->count++] = look;
    if (copy_out(look->before, slot, launch->stream) != CUDA_SUCCESS)
        memset(look->before, 0, slot->slack);
}

void cg_watch_end(const struct cg_watch *watch)
{
    for (size_t i = 0; i < watch->count; i++) {
        struct cg_look *look = watch->looks[i];

        if (copy_out(look->after, look->slot, look->launch->stream) != CUDA_SUCCESS)
            memset(look->after, PATTERN, look->slot->slack);
    }
}

void cg_watch_submit(const struct cg_watch *watch, struct cg_mark done)
{
    for (size_t i = 0; i < watch->count; i++) {
        watch->looks[i]->done = done;
        watch->looks[i]->is_sent = true;
    }
}

static void finish_oldest(struct cg_canaries *canaries)
{
    struct cg_look *look = &canaries->looks[canaries->judged % MOST_LOOKS];

    look->slot->pins--;
    cg_record_release(look->launch);
    look->is_sent = false;
    canaries->judged++;
}

void cg_canaries_collect(struct cg_arena *arena)
{
    struct cg_canaries *canaries = arena->canaries;

    /* Whoever has the lock does this thread's part too. */
    if (!canaries || canaries->judged == canaries->begun ||
        pthread_mutex_trylock(&canaries->judge_lock) != 0)
        return;
    while (canaries->judged < canaries->begun) {
        const struct cg_look *look = &canaries->looks[canaries->judged % MOST_LOOKS];

        if (!look->is_sent || cg_lane_reached(look->done.lane) < look->done.ticket)
            break;
        if (arena->is_alive && look->done.lane->context->is_alive)
            judge(look);
        finish_oldest(canaries);
    }
    pthread_mutex_unlock(&canaries->judge_lock);
}

void cg_canaries_end(struct cg_arena *arena)
{
    struct cg_canaries *canaries = arena->canaries;

    if (!canaries)
        return;
    pthread_mutex_lock(&canaries->judge_lock);
    while (canaries->judged < canaries->begun &&
           canaries->looks[canaries->judged % MOST_LOOKS].is_sent)
        finish_oldest(canaries);
    if (canaries->judged == canaries->begun) {
        uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
        uintptr_t first = CG_ROUND_UP((uintptr_t)canaries->looks, page);

        madvise((void *)first, (uintptr_t)(canaries + 1) - first, MADV_DONTNEED);
    }
    pthread_mutex_unlock(&canaries->judge_lock);
}

static void flag_own_look(struct cg_slot *slot, struct damage damage)
{
    struct cg_allocation buffer;

    if (!cg_allocation_find(canary_of(slot) - 1, &buffer) ||
        atomic_exchange(&slot->is_spoiled, true))
        return;

    struct cg_record *call = cg_record_new(&own_look, &(uint64_t){0}, NULL);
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
    CUcontext popped;

    if (slot->is_stuck)
        return false;
    if (!slot->awaits_canary && (!slot->has_canary || slot->is_spoiled))
        return true;
    if (!slot->arena->is_alive ||
        CG_DRIVER(cuCtxPushCurrent_v2, slot->arena->context) != CUDA_SUCCESS)
        return true;
    pthread_mutex_lock(&canaries->stream_lock);
    bool is_done = cg_probe_stream(canaries->stream) == CUDA_SUCCESS;
    if (!is_done) {
        is_done = !slot->awaits_canary;
    } else if (copy_out(canaries->seen, slot, (uintptr_t)canaries->stream) == CUDA_SUCCESS) {
        is_done = drain(canaries);
        damage = damage_in(canaries->seen, is_done ? slot->slack : 0);
        cg_coverage_count(CG_FAMILY_CANARIES);
    }
    pthread_mutex_unlock(&canaries->stream_lock);
    CG_DRIVER(cuCtxPopCurrent_v2, &popped);
    if (damage.end)
        flag_own_look(slot, damage);
    slot->is_stuck = !is_done;
    return is_done;
}

bool cg_canaries_are_settled(const struct cg_arena *arena)
{
    CUcontext popped;

    if (!arena->is_alive)
        return true;
    if (CG_DRIVER(cuCtxPushCurrent_v2, arena->context) != CUDA_SUCCESS)
        return false;

    bool is_idle = cg_probe_stream(arena->canaries->stream) == CUDA_SUCCESS;
    CG_DRIVER(cuCtxPopCurrent_v2, &popped);
    return is_idle;
}
