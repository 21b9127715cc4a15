/*
 * How the library and its helper talk, over a socket that the helper finds at CG_HELPER_SOCKET.
 *
 * The library sends a task and then a trace. The task has the trace's `path` and `location`,
 * the indices of the `findings` to print, the `event` to print (-1 for the trace's own, or an
 * index into `later_faults`), the switches `values`, `source` and `bundle`, the helper's
 * `deadline`, and under `replay` what that needs, if it is wanted. From then on the helper
 * sends objects whose `ask` names a row of preload/report/answers.c, and each gets one reply. It
 * ends with "keep", which brings the explained `trace`, the `rows` and their `text`, and, once it
 * has printed those, "done". Neither gets a reply. Before a replay it sends a "keep" too, which
 * stands unless another follows.
 */
#ifndef CG_TRACE_MESSAGE_H
#define CG_TRACE_MESSAGE_H

#include "base/clock.h"
#include "base/text.h"
#include "trace/json.h"

#define CG_HELPER_NAME "cudaguard-explain"
#define CG_HELPER_SOCKET 3
/* After this the helper is killed. */
#define CG_HELPER_SECONDS 10
/* The most bytes that one "read" may ask for. */
#define CG_LARGEST_READ (4 << 20)

struct cg_channel {
    int socket;
    int64_t deadline;
};

/* These fail at the deadline, and once the other side has gone. None raises SIGPIPE. */
bool cg_message_send(struct cg_channel channel, const void *bytes, uint64_t size);
bool cg_message_receive(struct cg_channel channel, struct cg_text *bytes);

/* NULL travels as an empty message. */
bool cg_message_send_json(struct cg_channel channel, const cJSON *json);
cJSON *cg_message_receive_json(struct cg_channel channel);

#endif
