/* Mistakes with the library's locks and pool that its sanitized builds must catch. */
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "preload/host/lock.h"
#include "preload/host/pool.h"

#define BLOCK_BYTES 100

static struct cg_lock_REPORT report;
static struct cg_lock_FINDINGS findings;
static struct cg_lock_LANE lanes[2];
static struct cg_lock_POOL pool;

static void take_lock(char letter)
{
    if (letter == 'r')
        cg_lock(&report);
    else if (letter == 'f')
        cg_lock(&findings);
    else if (letter == '0' || letter == '1')
        cg_lock(&lanes[letter - '0']);
    else if ((letter == 't' && !cg_try_lock(&findings)) ||
             (letter == 'u' && !cg_lock_until(&report, &(struct timespec){0})))
        puts("busy");
    else if (letter == 'p') {
        CG_HOLD(&pool);
    }
}

/* Relaxed, so that it orders the threads in time but not for the sanitizer. */
static atomic_bool is_written;

static void *write_block(void *block)
{
    ((volatile char *)block)[BLOCK_BYTES - 1] = 1;
    atomic_store_explicit(&is_written, true, memory_order_relaxed);
    return NULL;
}

/* Gives a block back that another thread has written, and takes the next. */
static void recycle(bool joins_first)
{
    void *block = cg_pool_take(BLOCK_BYTES);
    pthread_t thread;

    pthread_create(&thread, NULL, write_block, block);
    while (!atomic_load_explicit(&is_written, memory_order_relaxed))
        sched_yield();
    if (joins_first)
        pthread_join(thread, NULL);
    cg_pool_give(block);
    /* Only a recycled block has more room than was asked for. */
    if (cg_pool_take(BLOCK_BYTES) == block && cg_pool_size(block) > BLOCK_BYTES)
        puts("recycled");
    if (!joins_first)
        pthread_join(thread, NULL);
}

int main(int count, char **words)
{
    if (count != 3)
        return 2;
    if (strcmp(words[1], "recycle") == 0)
        recycle(strcmp(words[2], "ordered") == 0);
    else
        for (const char *letter = words[2]; *letter; letter++)
            take_lock(*letter);
    return 0;
}
