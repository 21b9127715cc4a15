#include "explain/program/kernel_line.h"

#include <string.h>

#include "explain/code/user_line.h"
#include "explain/describe/argument.h"
#include "explain/describe/event.h"
#include "explain/describe/page.h"
#include "explain/program/parameters.h"

static cJSON *question_about(const cJSON *event, const cJSON *call)
{
    const cJSON *kernel = cg_json_get(call, "kernel");
    const cJSON *address = cg_cause_part(event, "address");
    const cJSON *error = cg_json_get(event, "error");
    const cJSON *exception = cg_json_get(error, "exception");
    const cJSON *access = cg_json_is(exception, "space", "global")
                              ? cg_json_get(exception, "operation")
                              : cg_json_get(cg_json_get(error, "access"), "kind");
    cJSON *question = cg_json_object();

    cg_json_set(question, "kernel", cg_json_copy(cg_json_get(kernel, "name")));
    cg_json_set(question, "parameters",
                cg_json_signed(cg_json_length(cg_json_get(kernel, "params"))));
    cg_json_set(question, "callers", cg_json_copy(cg_json_get(cg_maker_of(call), "python_stack")));
    cg_json_set(question, "access", cg_json_copy(access));
    cg_json_set(question, "argument", cg_json_copy(cg_json_get(address, "argument")));
    cg_json_set(question, "parameter",
                cg_json_copy(cg_json_get(cg_argument_buffer(address, call), "parameter")));
    cg_json_flag(question, "nearest", cg_json_is(address, "basis", "nearest"));
    return question;
}

void cg_kernel_line_explain(cJSON *event, struct cg_process *process)
{
    cJSON *call = cg_first_blamed(event);
    cJSON *kernel = cg_json_get(call, "kernel");
    const char *name = cg_json_text(kernel, "name");

    /* A kernel with a C++ signature is none of theirs. */
    if (!process || !name || strchr(name, '('))
        return;

    cJSON *answer = cg_process_ask(process, "kernel_lines", question_about(event, call));
    const cJSON *named = cg_json_first(cg_json_get(answer, "parameters"));
    cg_json_set(kernel, "place", cg_json_take(answer, cg_json_get(answer, "place")));
    CG_JSON_EACH (param, named ? cg_json_get(kernel, "params") : NULL) {
        cg_parameter_set_name(call, param, named ? named->valuestring : NULL);
        named = named ? named->next : NULL;
    }
    cg_json_delete(answer);
}

void cg_kernel_line_row(struct cg_page *page, const cJSON *event)
{
    const cJSON *place = cg_json_get(cg_json_get(cg_first_blamed(event), "kernel"), "place");
    const char *label = cg_json_is_true(place, "inferred") ? "in kernel" : "defined at";

    /* A line that the GPU gave comes first. Without one, its row still has the thread. */
    if (!place || cg_json_get(cg_json_get(event, "error"), "assertion"))
        return;
    if (!strcmp(page->last->label, "in kernel") || !strcmp(page->last->label, "called by")) {
        if (page->last->frame)
            return;
        label = "kernel line";
    }
    cg_page_row(page, label);
    page->last->worth = CG_VITAL;
    cg_frame_describe_briefly(page->text, place, page->folder);
    cg_page_frame_notes(page, place);
    cg_page_quote(page, place);
}
