/*
 * The library's locks. Each has a type of its own, struct cg_lock_NAME, which gives it its place in
 * the order of locks.def. A build with CG_CHECK_LOCKS aborts where that order is broken. All are
 * valid as zero bytes.
 */
#ifndef CG_HOST_LOCK_H
#define CG_HOST_LOCK_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/util.h"

/*
 * For the short sections on the path of every launch. Releasing it is a plain store, where a mutex
 * takes a second locked instruction, which stalls until all earlier stores have missed the cache.
 * Waiters poll instead, so never hold it across a call that may block.
 */
#define CG_LOCK_SPIN atomic_bool
#define CG_LOCK_MUTEX pthread_mutex_t

enum cg_lock_rank {
#define CG_LOCK(name, kind) CG_RANK_##name,
#include "preload/host/locks.def"
#undef CG_LOCK
};

/* `rank` takes no room: it carries the number in its type. */
#define CG_LOCK(name, kind)                                                                        \
    struct cg_lock_##name {                                                                        \
        CG_LOCK_##kind raw;                                                                        \
        char rank[0][CG_RANK_##name + 1];                                                          \
    };
#include "preload/host/locks.def"
#undef CG_LOCK

/* Any lock. All but `raw` is constant, and is compiled away. */
struct cg_any_lock {
    void *raw;
    bool is_mutex;
    enum cg_lock_rank rank;
};

#define CG_ANY_LOCK(lock)                                                                          \
    ((struct cg_any_lock){&(lock)->raw, sizeof(lock)->raw > sizeof(CG_LOCK_SPIN),                  \
                          sizeof *(lock)->rank - 1})

#define cg_lock(lock) cg_lock_take(CG_ANY_LOCK(lock))
#define cg_unlock(lock) cg_lock_release(&CG_ANY_LOCK(lock))
/* Holds it until the enclosing block is left. */
#define CG_HOLD(lock)                                                                              \
    __attribute__((cleanup(cg_lock_release), unused)) const struct cg_any_lock cg_held =           \
        cg_lock(lock)

/* For mutexes; false if it was not taken. Only trying cannot deadlock, so it is free of the order.
 */
#define cg_try_lock(lock)                                                                          \
    (pthread_mutex_trylock(&(lock)->raw) == 0 && cg_lock_note(CG_ANY_LOCK(lock).rank, true))
#define cg_lock_until(lock, deadline)                                                              \
    (cg_lock_check(CG_ANY_LOCK(lock).rank),                                                        \
     pthread_mutex_timedlock(&(lock)->raw, deadline) == 0 &&                                       \
         cg_lock_note(CG_ANY_LOCK(lock).rank, true))

#ifdef CG_CHECK_LOCKS
void cg_lock_check(enum cg_lock_rank rank);
bool cg_lock_note(enum cg_lock_rank rank, bool is_held);
#else
#define cg_lock_check(rank) ((void)0)
#define cg_lock_note(rank, is_held) true
#endif

void cg_lock_contended(atomic_bool *is_held);

CG_INLINE struct cg_any_lock cg_lock_take(struct cg_any_lock lock)
{
    cg_lock_check(lock.rank);
    if (lock.is_mutex)
        pthread_mutex_lock(lock.raw);
    else if (CG_UNLIKELY(
                 atomic_exchange_explicit((atomic_bool *)lock.raw, true, memory_order_acquire)))
        cg_lock_contended(lock.raw);
    (void)cg_lock_note(lock.rank, true);
    return lock;
}

CG_INLINE void cg_lock_release(const struct cg_any_lock *lock)
{
    (void)cg_lock_note(lock->rank, false);
    if (lock->is_mutex)
        pthread_mutex_unlock(lock->raw);
    else
        atomic_store_explicit((atomic_bool *)lock->raw, false, memory_order_release);
}

#endif
