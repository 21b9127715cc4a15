#include "preload/report/helper.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "base/environment.h"
#include "base/options.h"
#include "base/output.h"
#include "preload/frameworks/interpreter.h"
#include "preload/host/hidden_child.h"
#include "preload/host/loader.h"
#include "preload/host/process.h"
#include "preload/report/answers.h"
#include "preload/report/run_log.h"
#include "preload/report/verdicts.h"
#include "preload/state/devices.h"

/* Returns whether the verdict has been printed. */
static bool converse(struct cg_channel helper, struct cg_helper_job job)
{
    bool goes_on =
        cg_message_send_json(helper, job.task) && cg_message_send_json(helper, *job.trace);
    bool is_done = false;
    cJSON *kept = NULL;

    while (goes_on && !is_done) {
        cJSON *message = cg_message_receive_json(helper);
        cJSON *explained = cg_json_take(message, cg_json_get(message, "trace"));

        is_done = cg_json_is(message, "ask", "done");
        if (explained) {
            cg_json_delete(*job.trace);
            *job.trace = explained;
            cg_run_log_verdict(cg_json_words(message, "rows"), kept != NULL);
            cg_json_delete(kept);
            kept = message;
            continue;
        }
        goes_on = is_done || (message && cg_answer(helper, message, job.suspects));
        cg_json_delete(message);
    }

    const char *text = cg_json_words(kept, "text");
    bool stands_in = !is_done && *text;
    if (kept)
        cg_verdicts_add(job.task, *job.trace, text);
    if (stands_in)
        cg_stderr_write(text, strlen(text));
    cg_json_delete(kept);
    return is_done || stands_in;
}

/* What the helper needs in order to replay, or NULL if the settings are against it. */
static cJSON *replay_json(void)
{
    bool is_auto = cg_options.replay == CG_REPLAYING_AUTO;

    if (cg_options.replay == CG_REPLAYING_OFF || (is_auto && cg_options.mode != CG_MODE_BLOCK))
        return NULL;

    cJSON *json = cg_json_object();
    cJSON *variables = cg_json_list(json, "environment");
    for (char **variable = environ; variable && *variable; variable++)
        cg_json_push(variables, cg_json_string(*variable));
    cg_json_set(json, "run_folder", cg_json_string(cg_environment_get(CG_RUN_FOLDER_VARIABLE)));
    cg_json_flag(json, "internals", cg_options.internals);
    for (int i = 0; i < cg_device_count(); i++)
        cg_json_flag(json, "shuns_mps", is_auto && cg_device(i)->is_under_mps);
    return json;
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
        cg_json_set(job.task, "deadline", cg_json_signed(helper.deadline));
        cg_json_set(job.task, "replay", job.suspects ? replay_json() : NULL);
        cg_interpreter_begin_report();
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
