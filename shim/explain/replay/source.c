#include "explain/replay/source.h"

#include <fnmatch.h>

#include "explain/code/kernel_name.h"
#include "explain/code/sources.h"
#include "explain/describe/event.h"

#define MOST_FRAMES 16

/* NULL for a line that was not compiled from Python. */
static cJSON *ask_about(const cJSON *frame, const char *kernel, struct cg_process *process)
{
    if (fnmatch("*.@(py|cubin.cu)", cg_json_words(frame, "file"), FNM_EXTMATCH) != 0)
        return NULL;

    cJSON *question = cg_json_object();
    cg_json_set(question, "kernel", cg_json_string(kernel));
    cg_json_set(question, "file", cg_json_string(cg_json_text(frame, "file")));
    cg_json_set(question, "line", cg_json_unsigned(cg_json_word(frame, "line")));
    return cg_process_ask(process, "kernel_source", question);
}

static void take_frame(cJSON *frame, const cJSON *told, bool may_quote)
{
    cg_json_set(frame, "file", cg_json_string(cg_json_words(told, "file")));
    cg_json_set(frame, "line", cg_json_unsigned(cg_json_word(told, "line")));
    if (cg_json_text(told, "function"))
        cg_json_set(frame, "function", cg_json_string(cg_json_text(told, "function")));
    if (may_quote && cg_json_text(told, "text"))
        cg_source_set(frame, cg_json_text(told, "text"), "//");
}

/* Callers from the cubin itself are exact, and stay. */
static void complete(cJSON *frame, const char *kernel, struct cg_process *process, bool may_quote,
                     bool wants_callers)
{
    cJSON *answer = ask_about(frame, kernel, process);
    int count = 0;

    CG_JSON_EACH (told, cg_json_get(answer, "frames")) {
        if (!count++)
            take_frame(frame, told, may_quote);
        else if (wants_callers && count <= MOST_FRAMES)
            take_frame(cg_json_push(cg_json_list(frame, "callers"), cg_json_object()), told,
                       may_quote);
    }
    cg_json_delete(answer);
}

void cg_device_source_explain(cJSON *event, struct cg_process *process, bool may_quote)
{
    const cJSON *call = cg_first_blamed(event);
    cJSON *places[] = {cg_json_get(cg_replay_of(event), "place"),
                       cg_json_get(cg_json_get(event, "error"), "device_code")};
    struct cg_text kernel = {0};

    cg_kernel_name_bare(&kernel, cg_json_words(cg_json_get(call, "kernel"), "name"));
    for (size_t i = 0; i < CG_COUNT(places); i++) {
        cJSON *callers = cg_json_get(places[i], "callers");

        CG_JSON_EACH (caller, callers)
            complete(caller, cg_text_string(&kernel), process, may_quote, false);
        complete(places[i], cg_text_string(&kernel), process, may_quote, !callers);
    }
    cg_text_free(&kernel);
}
