#include "preload/host/pool.h"

#include <stdint.h>
#include <stdlib.h>

#include "base/util.h"
#include "preload/host/lock.h"
#include "preload/host/process.h"
#include "preload/host/thread_exit.h"

#define SMALLEST CG_CACHE_LINE
#define CLASSES 8
/* The sanitizers must see every block come and go, and where it ends. */
#ifdef CG_SANITIZED
#define RECYCLED_CLASSES 0
#define ALIGNMENT 1
#else
#define RECYCLED_CLASSES CLASSES
#define ALIGNMENT CG_CACHE_LINE
#endif
/* Threads trade blocks in batches. A trade is a chain of cache misses, so a thread keeps many. */
#define BATCH 32
#define OWN_BYTES_PER_CLASS (128 * 1024)
#define SHARED_BYTES_PER_CLASS (512 * 1024)

struct header {
    struct header *next;
    uint32_t size;
    uint8_t rank;
    uint8_t padding; /* between the start of the allocation and the header */
};

struct shelf {
    struct header *first;
    size_t count;
};

static CG_PROCESS_STATE struct cg_lock lock;
static CG_PROCESS_STATE struct shelf shared[CLASSES];
static CG_THREAD_STATE struct shelf *own;

static struct header *new_block(size_t total, size_t rank)
{
    char *memory = total <= UINT32_MAX ? malloc(total + ALIGNMENT - 1) : NULL;

    if (!memory)
        return NULL;

    uint8_t padding = -(uintptr_t)memory % ALIGNMENT;
    struct header *block = (struct header *)(memory + padding);
    *block = (struct header){NULL, (uint32_t)(total - sizeof *block), (uint8_t)rank, padding};
    return block;
}

static void free_block(struct header *block)
{
    free((char *)block - block->padding);
}

static void push(struct shelf *shelf, struct header *block)
{
    block->next = shelf->first;
    shelf->first = block;
    shelf->count++;
}

static struct header *pop(struct shelf *shelf)
{
    struct header *block = shelf->first;

    if (block) {
        shelf->first = block->next;
        shelf->count--;
    }
    return block;
}

static void free_shelves(void *shelves)
{
    own = NULL;
    for (size_t rank = 0; rank < CLASSES; rank++)
        for (struct header *block; (block = pop((struct shelf *)shelves + rank));)
            free_block(block);
    free(shelves);
}

static __attribute__((cold, noinline)) void open_shelves(void)
{
    static struct cg_thread_exit thread_exit = {.run = free_shelves};

    own = calloc(CLASSES, sizeof *own);
    if (own)
        cg_thread_exit_arm(&thread_exit, own);
}

/* NULL for blocks that are not recycled. */
static struct shelf *own_shelf(size_t rank)
{
    if (rank >= RECYCLED_CLASSES)
        return NULL;
    if (CG_UNLIKELY(!own))
        open_shelves();
    return own ? &own[rank] : NULL;
}

static __attribute__((noinline)) struct header *take_shared(struct shelf *shelf, size_t rank)
{
    cg_lock(&lock);
    for (struct header *block; shelf->count < BATCH && (block = pop(&shared[rank]));)
        push(shelf, block);
    cg_unlock(&lock);
    return shelf->first ? pop(shelf) : new_block((size_t)SMALLEST << rank, rank);
}

static __attribute__((noinline)) void give_shared(struct shelf *shelf, size_t rank)
{
    cg_lock(&lock);
    for (int i = 0; i < BATCH; i++) {
        if ((shared[rank].count * SMALLEST << rank) < SHARED_BYTES_PER_CLASS)
            push(&shared[rank], pop(shelf));
        else
            free_block(pop(shelf));
    }
    cg_unlock(&lock);
}

void *cg_pool_take(size_t size)
{
    size_t total = size + sizeof(struct header);
    size_t rank = (size_t)(63 - __builtin_clzll((total - 1) / SMALLEST * 2 + 1));
    struct shelf *shelf = own_shelf(rank);
    struct header *block = !shelf         ? new_block(total, CLASSES)
                           : shelf->first ? pop(shelf)
                                          : take_shared(shelf, rank);

    if (shelf)
        cg_prefetch(shelf->first, 1);
    return block ? block + 1 : NULL;
}

size_t cg_pool_size(const void *memory)
{
    return ((const struct header *)memory - 1)->size;
}

void cg_pool_give(void *memory)
{
    if (!memory)
        return;

    struct header *block = (struct header *)memory - 1;
    size_t rank = block->rank;
    struct shelf *shelf = own_shelf(rank);
    if (!shelf) {
        free_block(block);
        return;
    }
    push(shelf, block);
    if (shelf->count > BATCH && (shelf->count * SMALLEST << rank) >= OWN_BYTES_PER_CLASS)
        give_shared(shelf, rank);
}
