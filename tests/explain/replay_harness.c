/* explain/replay for support/replays.py, which stands in for the runner and so for the GPU. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "explain/replay/replay.h"
#include "reader/reader.h"

#define EXPORT __attribute__((visibility("default")))

/* The reply points into memory that the test keeps. */
static const char *(*answer)(const char *question);

/* Takes the question over. */
static cJSON *ask(const char *name, cJSON *question)
{
    cg_json_set(question, "ask", cg_json_string(name));

    char *text = cg_json_print(question, false);
    cJSON *reply = cg_json_parse(answer(text), NULL);

    cg_json_free_text(text);
    cg_json_delete(question);
    return reply;
}

static cJSON *request_json(const struct cg_replay_request *request)
{
    cJSON *json = cg_json_object();
    cJSON *edits = cg_json_list(json, "edits");

    cg_json_set(json, "bundle", cg_json_signed(request->bundle));
    cg_json_set(json, "wants_core", cg_json_bool(request->wants_core));
    cg_json_set(json, "image", cg_json_string(request->image));
    cg_json_flag(json, "tool", request->tool);
    for (size_t i = 0; i < request->edit_count; i++) {
        cJSON *edit = cg_json_push(edits, cg_json_object());

        cg_json_set(edit, "place", cg_json_hex(request->edits[i].place));
        cg_json_set(edit, "size", cg_json_unsigned(request->edits[i].size));
        cg_json_set(edit, "bytes", cg_json_hex((uintptr_t)request->edits[i].bytes));
        cg_json_flag(edit, "is_parameter", request->edits[i].is_parameter);
    }
    return json;
}

void cg_replay_run(struct cg_runner *runner, const struct cg_replay_request *request,
                   struct cg_replay *replay)
{
    *replay = (struct cg_replay){.outcome.end = CG_REPLAY_CAPPED, .core = -1};
    if (runner->faults_left <= 0)
        return;

    cJSON *reply = ask("run", request_json(request));
    int code = (int)cg_json_word(reply, "code");

    replay->outcome = (struct cg_outcome_of_replay){
        .end = code ? CG_REPLAY_FAULTED : CG_REPLAY_PASSED,
        .was_launched = true,
        .code = code,
        .has_page = cg_json_get(reply, "page"),
        .page = cg_json_word(reply, "page"),
    };
    if (cg_json_text(reply, "core"))
        replay->core = open(cg_json_text(reply, "core"), O_RDONLY);
    cg_text_printf(&replay->output, "%s", cg_json_words(reply, "output"));
    runner->faults_left -= code != 0;
    cg_json_delete(reply);
}

void cg_replay_free(struct cg_replay *replay)
{
    close(replay->core);
    cg_text_free(&replay->output);
}

char *cg_runner_find_tool(const struct cg_runner *runner, const char *name)
{
    return runner->environment ? strdup(name) : NULL;
}

static int make_bundle(const cJSON *call, void *context, const char **problem)
{
    cJSON *question = cg_json_object();

    (void)context;
    cg_json_set(question, "seq", cg_json_unsigned(cg_json_word(call, "seq")));

    cJSON *reply = ask("bundle", question);
    int fd = open(cg_json_words(reply, "path"), O_RDONLY);

    *problem = "it was not saved";
    cg_json_delete(reply);
    return fd;
}

/* Takes an explained trace, and returns it with what the replays add. */
EXPORT char *replay(const char *text, const char *(*on_question)(const char *question),
                    int faults_left, bool has_sanitizer, bool may_tell_values)
{
    cJSON *trace = cg_json_load() ? cg_json_parse(text, NULL) : NULL;
    struct cg_runner runner = {.environment = has_sanitizer ? environ : NULL,
                               .deadline = INT64_MAX,
                               .faults_left = faults_left};
    struct cg_bundles bundles = {.make = make_bundle};

    answer = on_question;
    cg_replay_explain(trace, &runner, &bundles, may_tell_values);
    cg_bundles_free(&bundles);

    char *printed = cg_json_print(trace, false);
    cg_json_delete(trace);
    return printed;
}
