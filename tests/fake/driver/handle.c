/* One array of slots for each kind of handle, so that a stray pointer is refused unread. */
#include <stdio.h>

#include "internal.h"

#define SLOTS_PER_KIND (1 << 19)

struct slot {
    _Alignas(16) char object[496];
    bool live;
    struct slot *next_free;
};

static struct pool {
    struct slot *slots, *free;
    size_t used;
} pools[HANDLE_KINDS];

static _Noreturn void give_up(const char *reason)
{
    fprintf(stderr, "fake CUDA driver: %s\n", reason);
    abort();
}

void *allocate_zeroed(size_t bytes)
{
    void *memory = calloc(1, bytes ? bytes : 1);
    if (!memory)
        give_up("out of host memory");
    return memory;
}

void *handle_new(enum handle_kind kind, size_t bytes)
{
    struct pool *pool = &pools[kind];
    if (!pool->slots)
        pool->slots = (struct slot *)backing_new(SLOTS_PER_KIND * sizeof(struct slot));
    if (!pool->slots || bytes > sizeof(pool->slots->object) || pool->used == SLOTS_PER_KIND)
        give_up("no room for another handle");

    struct slot *slot = pool->free ? pool->free : &pool->slots[pool->used++];
    pool->free = slot->next_free;
    *slot = (struct slot){.live = true};
    return slot;
}

void handle_free(enum handle_kind kind, void *handle)
{
    struct slot *slot = handle;
    slot->live = false;
    slot->next_free = pools[kind].free;
    pools[kind].free = slot;
}

bool handle_is(enum handle_kind kind, const void *handle)
{
    uintptr_t offset = (uintptr_t)handle - (uintptr_t)pools[kind].slots;
    size_t index = offset / sizeof(struct slot);
    return offset % sizeof(struct slot) == 0 && index < pools[kind].used &&
           pools[kind].slots[index].live;
}

void *handle_next(enum handle_kind kind, const void *previous)
{
    struct pool *pool = &pools[kind];
    size_t index = previous ? (size_t)((const struct slot *)previous - pool->slots) + 1 : 0;
    for (; index < pool->used; index++) {
        if (pool->slots[index].live)
            return &pool->slots[index];
    }
    return NULL;
}

uint64_t unique_id(void)
{
    static uint64_t last;
    return ++last;
}
