/* Passes file descriptors to the same user's other processes, over an abstract Unix socket. */
#ifndef CG_FENCE_COURIER_H
#define CG_FENCE_COURIER_H

#include <stdint.h>

/* What a process must know to be given one. */
struct cg_claim {
    uint64_t address;
    uint64_t token[2];
};

/*
 * Starts this process's courier, once, and returns its name, or 0. `answer` runs on the courier's
 * thread, and returns a descriptor for it to send and close, or -1.
 */
uint64_t cg_courier_start(int (*answer)(const struct cg_claim *claim));

/* Asks another process's courier. -1 if it has gone, or refuses. */
int cg_courier_fetch(uint64_t name, const struct cg_claim *claim);

#endif
