#include "cli/run/deferred.h"

#include <stdio.h>
#include <string.h>

#include "cli/home.h"
#include "explain/task.h"
#include "explain/task_replays.h"
#include "reader/files.h"
#include "replay/handover.h"
#include "trace/message.h"

/* Whole and untidied, since it is written back. */
static cJSON *read_trace(const char *path)
{
    struct cg_text content = {0};
    struct cg_text cause = {0};
    cJSON *trace = cg_file_read(path, SIZE_MAX, &content, &cause)
                       ? cg_json_parse(cg_text_string(&content), NULL)
                       : NULL;

    cg_text_free(&content);
    cg_text_free(&cause);
    return trace;
}

/* The first fault's verdict takes the place of the weightiest; a later fault's is added. */
static void renew_verdict(struct cg_run_log *log, const struct cg_page *page, bool is_first)
{
    size_t at = strlen(log->verdicts);
    struct cg_text rows = {0};

    if (is_first)
        at = CG_MIN(at, log->weightiest_at);
    cg_page_save(page, &rows);
    if (at + rows.length < sizeof log->verdicts)
        snprintf(log->verdicts + at, sizeof log->verdicts - at, "%s", cg_text_string(&rows));
    cg_text_free(&rows);
}

static void replay(const cJSON *task, struct cg_bundles *bundles, struct cg_account *account,
                   int64_t deadline)
{
    struct cg_runner runner = {.program = cg_home_program(CG_REPLAY_PROGRAM), .deadline = deadline};
    cJSON *trace = read_trace(cg_json_words(task, "path"));
    struct cg_page pages[2];

    if (trace && runner.program) {
        cg_replay_for_task(task, trace, &runner, bundles);
        cg_task_conclude(task, trace, NULL, pages);
        for (size_t i = 0; i < account->notable_count; i++)
            if (cg_json_is(task, "location", account->notable[i].location))
                renew_verdict(&account->notable[i], &pages[1], cg_task_event(task, trace) == trace);
        cg_page_free(&pages[0]);
        cg_page_free(&pages[1]);
    }
    cg_json_delete(trace);
}

void cg_deferred_replays_run(int listener, struct cg_account *account)
{
    int64_t deadline = cg_now() + CG_HELPER_SECONDS * CG_SECOND;
    struct cg_bundles bundles;

    for (cJSON *task; (task = cg_handover_take(listener, &bundles)); cg_json_delete(task)) {
        replay(task, &bundles, account, deadline);
        cg_bundles_free(&bundles);
    }
}
