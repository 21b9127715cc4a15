#include "preload/report/helper.h"

#include <errno.h>
#include <limits.h>

#include "base/options.h"
#include "preload/host/hidden_child.h"
#include "preload/host/loader.h"
#include "preload/host/process.h"
#include "preload/report/answers.h"
#include "preload/report/run_log.h"
#include "preload/report/verdicts.h"

/* Returns whether the helper got to its end. */
static bool converse(struct cg_channel helper, struct cg_helper_job job)
{
    bool goes_on =
        cg_message_send_json(helper, job.task) && cg_message_send_json(helper, *job.trace);
    bool is_done = false;

    while (goes_on && !is_done) {
        cJSON *message = cg_message_receive_json(helper);
        cJSON *explained = cg_json_take(message, cg_json_get(message, "trace"));

        is_done = cg_json_is(message, "ask", "done");
        if (explained) {
            cg_json_delete(*job.trace);
            *job.trace = explained;
            cg_verdicts_add(job.task, explained, cg_json_words(message, "text"));
            cg_run_log_verdict(cg_json_words(message, "rows"));
        } else if (!is_done) {
            goes_on = message && cg_answer(helper, message, job.suspects);
        }
        cg_json_delete(message);
    }
    return is_done;
}

const char *cg_helper_run(struct cg_helper_job job)
{
    static char path[PATH_MAX + 64];
    /* One that hangs would do so for every later error too. */
    static CG_PROCESS_STATE bool has_timed_out;
    struct cg_channel helper = {.deadline = cg_now() + CG_HELPER_SECONDS * CG_SECOND};
    bool is_done = false;
    int error = ETIMEDOUT;

    if (!has_timed_out) {
        cg_loader_private_path(path, sizeof path, CG_HELPER_NAME);
        cg_json_set(job.task, "source", cg_json_signed(cg_options.source));
        cg_json_flag(job.task, "bundle", cg_options.bundle);
        cg_json_set(job.task, "values", cg_json_signed(cg_options.values));
        if (cg_hidden_child_start(path, &helper)) {
            is_done = converse(helper, job);
            error = cg_hidden_child_end(helper);
        } else {
            error = errno;
        }
    }
    has_timed_out = error == ETIMEDOUT;
    return is_done           ? NULL
           : has_timed_out   ? "took too long"
           : error == ENOENT ? "is missing"
           : error           ? "could not be started"
                             : "ended early";
}
