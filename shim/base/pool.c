#include "base/pool.h"

#include <stdlib.h>

#include "base/lock.h"
#include "base/process.h"
#include "base/thread_exit.h"
#include "base/util.h"

#define SMALLEST 64
#define CLASSES 8
/* Threads trade blocks in batches. Each trade is a chain of cache misses, so a thread keeps many.
 */
#define BATCH 32
#define OWN_BYTES_PER_CLASS (128 * 1024)
#define SHARED_BYTES_PER_CLASS (512 * 1024)

struct header {
    struct header *next;
    size_t rank;
};

struct shelf {
    struct header *first;
    size_t count;
};

static CG_PROCESS_STATE struct cg_lock lock;
static CG_PROCESS_STATE struct shelf shared[CLASSES];
static CG_THREAD_STATE struct shelf *own;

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
            free(block);
    free(shelves);
}

/* NULL for blocks that are not recycled. The sanitizers must see every block come and go. */
static struct shelf *own_shelf(size_t rank)
{
#ifdef CG_SANITIZED
    rank = CLASSES;
#endif
    static struct cg_thread_exit thread_exit = {.run = free_shelves};

    if (rank >= CLASSES)
        return NULL;
    if (CG_UNLIKELY(!own)) {
        own = calloc(CLASSES, sizeof *own);
        if (own)
            cg_thread_exit_arm(&thread_exit, own);
    }
    return own ? &own[rank] : NULL;
}

void *cg_pool_take(size_t size)
{
    size_t total = size + sizeof(struct header);
    size_t rank = 0;

    while (rank < CLASSES && ((size_t)SMALLEST << rank) < total)
        rank++;

    struct shelf *shelf = own_shelf(rank);
    if (shelf && !shelf->first) {
        cg_lock(&lock);
        for (struct header *block; shelf->count < BATCH && (block = pop(&shared[rank]));)
            push(shelf, block);
        cg_unlock(&lock);
    }
    struct header *block = shelf ? pop(shelf) : NULL;
    if (block)
        __builtin_prefetch(shelf->first, 1);
    else
        block = malloc(shelf ? (size_t)SMALLEST << rank : total);
    if (!block)
        return NULL;
    block->rank = shelf ? rank : CLASSES;
    return block + 1;
}

void cg_pool_give(void *memory)
{
    if (!memory)
        return;

    struct header *block = (struct header *)memory - 1;
    size_t rank = block->rank;
    struct shelf *shelf = own_shelf(rank);
    if (!shelf) {
        free(block);
        return;
    }
    push(shelf, block);
    if (shelf->count <= BATCH || (shelf->count * SMALLEST << rank) < OWN_BYTES_PER_CLASS)
        return;
    cg_lock(&lock);
    for (int i = 0; i < BATCH; i++) {
        if ((shared[rank].count * SMALLEST << rank) < SHARED_BYTES_PER_CLASS)
            push(&shared[rank], pop(shelf));
        else
            free(pop(shelf));
    }
    cg_unlock(&lock);
}
