/* Runs a program of ours so that the process gets no SIGCHLD, and no wait of its own sees it. */
#ifndef CG_HOST_HIDDEN_CHILD_H
#define CG_HOST_HIDDEN_CHILD_H

#include <stdbool.h>

#include "trace/message.h"

/*
 * Starts it with an empty environment and the other end of the channel at CG_HELPER_SOCKET. It is
 * killed at the channel's deadline. One at a time; false with errno set if it cannot be started.
 */
bool cg_hidden_child_start(const char *path, struct cg_channel *channel);

/*
 * Closes the channel and waits for the child to be gone. Returns 0, or an errno if it never ran.
 * After ETIMEDOUT, which means that it met the deadline, no other may be started.
 */
int cg_hidden_child_end(struct cg_channel channel);

#endif
