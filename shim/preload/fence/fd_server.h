/* Passes file descriptors to the same user's other processes, over an abstract Unix socket. */
#ifndef CG_FENCE_FD_SERVER_H
#define CG_FENCE_FD_SERVER_H

#include <stdint.h>

/* What a process must know to be given one. */
struct cg_fd_request {
    uint64_t address;
    uint64_t token[2];
};

/*
 * Starts this process's server, once, and returns its name, or 0. `answer` runs on the server's
 * thread, and returns a descriptor for it to send and close, or -1.
 */
uint64_t cg_fd_server_start(int (*answer)(const struct cg_fd_request *request));

/* Asks another process's server. -1 if it has gone, or refuses. */
int cg_fd_fetch(uint64_t name, const struct cg_fd_request *request);

#endif
