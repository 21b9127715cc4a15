#include "explain/program/kernel_line.h"

#include <string.h>

#include "explain/cause/address.h"
#include "explain/code/user_line.h"
#include "explain/describe/argument.h"
#include "explain/describe/event.h"
#include "explain/describe/page.h"
#include "explain/program/parameters.h"

static cJSON *buffers_json(const cJSON *event, const cJSON *call)
{
    const cJSON *address = cg_cause_part(event, "address");
    cJSON *list = cg_json_array();
    uint64_t start, span;

    cg_fault_range(cg_json_get(event, "error"), &start, &span);
    CG_JSON_EACH (buffer, address ? cg_json_get(call, "buffers") : NULL) {
        bool is_known = cg_argument_is(address, buffer) && !cg_json_is(address, "basis", "nearest");
        cJSON *json = is_known || cg_json_get(buffer, "allocation")
                          ? cg_json_push(list, cg_json_object())
                          : NULL;

        cg_argument_set(json, buffer);
        cg_json_set(json, "parameter", cg_json_copy(cg_json_get(buffer, "parameter")));
        cg_json_set(json, "remote", cg_json_double(cg_address_remoteness(start, span, buffer)));
        cg_json_flag(json, "known", is_known);
    }
    return list;
}

static cJSON *question_about(const cJSON *event, const cJSON *call)
{
    const cJSON *kernel = cg_json_get(call, "kernel");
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
    cg_json_set(question, "buffers", buffers_json(event, call));
    return question;
}

static bool lists(const cJSON *names, const char *name)
{
    CG_JSON_EACH (item, name ? names : NULL)
        if (item->valuestring && strcmp(item->valuestring, name) == 0)
            return true;
    return false;
}

/* Of equal scalars the numbers cannot tell which leads there, but the address may have just one. */
static void choose_scalar(const cJSON *call, cJSON *value, const cJSON *in_address)
{
    const cJSON *chosen = NULL;
    int equals = 0, used = 0;

    CG_JSON_EACH (param, cg_json_get(cg_json_get(call, "kernel"), "params")) {
        bool is_equal = cg_param_equals_scalar(param, value);

        equals += is_equal;
        if ((is_equal || cg_json_word(param, "index") == cg_json_word(value, "argument")) &&
            lists(in_address, cg_json_text(param, "name"))) {
            chosen = param;
            used++;
        }
    }
    if (!equals || used != 1)
        return;
    cg_json_set(value, "argument", cg_json_unsigned(cg_json_word(chosen, "index")));
    cg_json_flag(value, "on_line", true);
}

static void correct_cause(cJSON *event, const cJSON *call, const cJSON *answer)
{
    cJSON *cause = cg_json_get(cg_json_get(event, "culprit"), "cause");
    const cJSON *buffer = cg_argument_buffer(answer, call);

    if (buffer && cg_json_is(cg_json_get(cause, "address"), "basis", "nearest"))
        cg_address_rebase(cause, cg_json_get(event, "error"), buffer,
                          cg_json_is_true(answer, "only") ? "line" : "nearest");
    choose_scalar(call, cg_json_get(cause, "value"), cg_json_get(answer, "address"));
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
    correct_cause(event, call, answer);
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
