#include "cli/run/run.h"

#include <stdlib.h>

#include "base/clock.h"
#include "cli/run/deferred.h"
#include "cli/run/junit.h"
#include "cli/run/pytest.h"
#include "cli/usage.h"
#include "explain/out_of_memory.h"
#include "reader/reader.h"
#include "render/text.h"
#include "replay/handover.h"

/* A command that succeeds has dealt with it. */
static void explain_out_of_memory(struct cg_result *result)
{
    const char *text = result->account.out_of_memory_facts.data;
    cJSON *facts =
        text && result->ending.status && cg_json_load() ? cg_json_parse(text, NULL) : NULL;
    struct cg_page page = {0};

    if (facts)
        cg_out_of_memory_rows(&page, facts);
    cg_page_as_text(&result->out_of_memory, &page, NULL);
    cg_page_free(&page);
    cg_json_delete(facts);
}

static int run(const struct cg_request *request)
{
    struct cg_result result = {.request = request};
    struct cg_run_folder folder;
    int64_t start = cg_now();

    if (!cg_run_folder_open(&folder))
        return CG_EXIT_OWN_FAILURE;

    int replays = cg_handover_listen(folder.path);
    result.ending = request->is_for_pytest
                        ? cg_pytest_run(request->command, folder.path)
                        : cg_child_run(request->command, request->junit ? request->junit : "");
    result.seconds = (double)(cg_now() - start) / CG_SECOND;
    cg_run_folder_read(&folder, &result.account);
    cg_run_folder_close(&folder);
    cg_deferred_replays_run(replays, &result.account);
    explain_out_of_memory(&result);

    int status = cg_result_status(&result);
    if (request->junit && !cg_junit_finish(&result) && !status)
        status = CG_EXIT_OWN_FAILURE;
    /* pytest has its own summary, which stays last if there is nothing to add. */
    if (!request->is_for_pytest || cg_result_is_remarkable(&result))
        cg_result_print(&result);
    free(result.account.notable);
    cg_text_free(&result.account.out_of_memory_facts);
    cg_text_free(&result.out_of_memory);
    if (result.ending.signal && !result.account.failed)
        cg_child_imitate_death(result.ending.signal);
    return status;
}

int cg_run_main(int argc, char **argv)
{
    struct cg_request request;

    (void)argc;
    if (!cg_request_parse(&request, argv))
        return CG_EXIT_USAGE;
    if (request.wants_help) {
        cg_request_print_help();
        return 0;
    }
    if (request.junit && !cg_junit_begin(&request))
        return CG_EXIT_USAGE;
    return run(&request);
}
