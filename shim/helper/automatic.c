#include "helper/automatic.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "api/generated/driver.h"
#include "bundle/file.h"
#include "explain/describe/event.h"
#include "explain/gather/gather.h"
#include "explain/task.h"
#include "explain/task_replays.h"
#include "helper/ranks.h"
#include "replay/handover.h"
#include "trace/message.h"

#define GATHERING_TIME (2 * CG_SECOND)
#define MOST_DEFERRED_CANDIDATES 3

/* What a bundle is made from. */
struct source {
    struct cg_process *process;
    const cJSON *trace;
    const cJSON *event;
    int64_t deadline;
};

/* Any other error is the hardware's, a watchdog's or another program's doing. */
static bool is_made_by_a_kernel(uint64_t code)
{
    return code == CUDA_ERROR_ILLEGAL_ADDRESS || code == CUDA_ERROR_ASSERT ||
           (code >= CUDA_ERROR_HARDWARE_STACK_ERROR && code <= CUDA_ERROR_LAUNCH_FAILED) ||
           code == CUDA_ERROR_TENSOR_MEMORY_LEAK;
}

static cJSON *set_outcome(const cJSON *event, const char *outcome)
{
    cJSON *json = cg_json_member(cg_json_get(event, "culprit"), "replay");

    cg_json_set(json, "outcome", cg_json_string(outcome));
    return json;
}

bool cg_automatic_replay_is_due(const cJSON *task, cJSON *trace)
{
    const cJSON *event = cg_task_event(task, trace);
    const cJSON *wish = cg_json_get(task, "replay");
    const char *problem = NULL;

    if (!wish || !is_made_by_a_kernel(cg_json_word(cg_json_get(event, "error"), "code")) ||
        !cg_first_blamed(event))
        return false;
    if (cg_json_is_true(wish, "shuns_mps"))
        problem = "under MPS its fault would end the other clients too";
    else if (!cg_rank_may_replay(trace, cg_json_text(task, "path")))
        problem = "it is left to an earlier rank on this machine; see that one's verdict";
    if (problem)
        cg_json_set(set_outcome(event, "skipped"), "problem", cg_json_string(problem));
    return !problem;
}

static int make_bundle(const cJSON *call, void *context, const char **problem)
{
    const struct source *source = context;
    struct cg_bundle bundle = {0};
    int fd = -1;

    *problem = cg_now() >= source->deadline
                   ? "time ran out"
                   : cg_bundle_gather(source->process, source->trace, source->event, call,
                                      CG_MIN(cg_now() + GATHERING_TIME, source->deadline), &bundle);
    if (!*problem)
        fd = memfd_create("cudaguard-bundle", MFD_CLOEXEC);
    if (!*problem && (fd < 0 || !cg_bundle_write(&bundle, fd))) {
        *problem = "there was no room in memory for a copy of it";
        close(fd);
        fd = -1;
    }
    cg_bundle_free(&bundle);
    return fd;
}

static void recommend_run(cJSON *replay)
{
    struct cg_text problem = {0};

    cg_text_printf(&problem, "%s; under `cudaguard run` it would wait for the program's end",
                   cg_json_words(replay, "problem"));
    cg_json_set(replay, "problem", cg_json_string(problem.data));
    cg_text_free(&problem);
}

/* Nothing more can be saved once the process has gone. */
static void defer(const cJSON *task, const cJSON *event, struct cg_bundles *bundles)
{
    const char *run_folder = cg_json_text(cg_json_get(task, "replay"), "run_folder");
    const cJSON *calls = cg_blamed_calls(event);
    const char *problem;

    if (!run_folder)
        recommend_run(cg_replay_of(event));
    if (!run_folder || !cg_json_text(task, "path"))
        return;
    for (int i = 0; i < CG_MIN(cg_json_length(calls), MOST_DEFERRED_CANDIDATES); i++)
        cg_bundles_get(bundles, cg_json_at(calls, (uint64_t)i), &problem);
    if (cg_handover_give(run_folder, task, bundles))
        set_outcome(event, "deferred");
}

static void find_program(char *path, size_t size)
{
    char own[PATH_MAX];

    if (realpath("/proc/self/exe", own))
        snprintf(path, size, "%.*s/" CG_REPLAY_PROGRAM, (int)(strrchr(own, '/') - own), own);
}

void cg_automatic_replay(const cJSON *task, cJSON *trace, struct cg_process *process,
                         int64_t deadline)
{
    char program[PATH_MAX + sizeof CG_REPLAY_PROGRAM] = "";
    struct source source = {process, trace, cg_task_event(task, trace), deadline};
    struct cg_bundles bundles = {.make = make_bundle, .context = &source};
    /* If the process is killed, its verdict must not keep its launcher waiting. */
    struct cg_runner runner = {
        .program = program, .deadline = deadline, .client = CG_HELPER_SOCKET};

    find_program(program, sizeof program);
    cg_replay_for_task(task, trace, &runner, &bundles);
    if (runner.found_gpu_taken && !runner.launches)
        defer(task, source.event, &bundles);
    cg_bundles_free(&bundles);
}
