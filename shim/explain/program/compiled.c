#include "explain/program/compiled.h"

#include <string.h>

#include "explain/cause/inductor_source.h"
#include "explain/code/user_line.h"
#include "explain/describe/event.h"
#include "explain/describe/page.h"

/* As many as a verdict shows. */
#define MOST_CALLS 3

static void push_copies(cJSON *list, const cJSON *frame)
{
    for (; frame; frame = frame->next)
        cg_json_push(list, cg_json_copy(frame));
}

static const cJSON *innermost(const cJSON *holder)
{
    return cg_json_first(cg_json_get(holder, "python_stack"));
}

static cJSON *ask(cJSON *question, const cJSON *launcher, const cJSON *holder,
                  struct cg_process *process)
{
    cg_json_set(question, "file", cg_json_copy(cg_json_get(launcher, "file")));
    cg_json_set(question, "line", cg_json_copy(cg_json_get(launcher, "line")));

    cJSON *operations = cg_process_ask(process, "inductor", question);
    bool has_any = cg_json_first(cg_json_get(operations, "suspects"));
    push_copies(cg_json_list(operations, "callers"), innermost(holder));
    return cg_process_ask(has_any ? process : NULL, "dynamo", operations);
}

/* The real stack leads only to the module that was compiled, where Dynamo's paths start. */
static void set_module(cJSON *call, const cJSON *inner)
{
    const char *outer = cg_json_text(cg_json_get(call, "module"), "path");
    const char *path = cg_json_words(inner, "path");
    struct cg_text whole = {0};

    if (!*path || !cg_json_text(inner, "class"))
        return;
    if (outer && strncmp(path, "self.", strlen("self.")) == 0)
        cg_text_printf(&whole, "%s%s", outer, path + strlen("self"));
    else
        cg_text_printf(&whole, "%s", path);
    cg_json_set(cg_json_set(call, "module", cg_json_copy(inner)), "path",
                cg_json_string(whole.data));
    cg_text_free(&whole);
}

/* The compiled function has a frame in the real stack too, which stays at its `def`. */
static const cJSON *callers_of(const cJSON *stack, const cJSON *holder)
{
    const cJSON *outermost = cg_json_at(stack, (uint64_t)cg_json_length(stack) - 1);

    for (const cJSON *frame = innermost(holder); frame; frame = frame->next)
        if (cg_json_is(frame, "file", cg_json_words(outermost, "file")) &&
            strstr(cg_json_words(frame, "function"), cg_json_words(outermost, "function")))
            return frame->next;
    return innermost(holder);
}

/* A custom operation that the generated code calls has lines of its own. */
static bool has_own_line(const cJSON *maker, const cJSON *launcher)
{
    for (const cJSON *frame = innermost(maker); frame != launcher; frame = frame->next)
        if (frame == cg_inner_frame(maker))
            return true;
    return false;
}

/* Takes `question` over. Returns the operation's frame. */
static const cJSON *explain(cJSON *call, cJSON *question, struct cg_process *process)
{
    const cJSON *maker = cg_maker_of(call);
    const cJSON *launcher = cg_inductor_frame(maker);
    cJSON *holder = (cJSON *)(cg_forward_of(maker) ? cg_forward_of(maker) : maker);

    if (!launcher || has_own_line(maker, launcher)) {
        cg_json_delete(question);
        return NULL;
    }

    cJSON *answer = ask(question, launcher, holder, process);
    cJSON *stack = cg_json_get(answer, "stack");
    if (cg_json_first(stack)) {
        push_copies(stack, callers_of(stack, holder));
        cg_json_set(holder, "compiled_from", cg_json_take(answer, stack));
        set_module(call, cg_json_get(answer, "module"));
    }
    cg_json_delete(answer);
    return cg_json_first(cg_json_get(holder, "compiled_from"));
}

static void explain_write(const cJSON *write, const cJSON *value, struct cg_process *process)
{
    static const char *const works[] = {"call", "passed_to"};

    for (size_t i = 0; i < CG_COUNT(works); i++) {
        cJSON *question = cg_json_object();

        cg_json_set(question, "result", cg_json_copy(cg_json_get(value, "type")));
        explain(cg_json_get(write, works[i]), question, process);
    }
}

static void set_subject(cJSON *value, const cJSON *frame)
{
    static const char *const losses[] = {"cross_entropy", "nll_loss", "one_hot"};
    const char *operation = cg_json_words(frame, "operation");

    if (!cg_json_is(value, "subject", "index"))
        return;
    if (strcmp(operation, "embedding") == 0)
        cg_json_set(value, "subject", cg_json_string("id"));
    else if (CG_CONTAINS_ANY(operation, losses))
        cg_json_set(value, "subject", cg_json_string("label"));
}

void cg_compiled_explain(cJSON *event, struct cg_process *process)
{
    const cJSON *calls = cg_blamed_calls(event);
    cJSON *value = cg_cause_part(event, "value");
    const cJSON *writer = cg_cause_part(event, "writer");
    const cJSON *trail = cg_json_get(writer, "trail");
    const cJSON *assertion = cg_json_get(cg_json_get(event, "error"), "assertion");
    const cJSON *failed = value ? value : cg_cause_part(event, "computed_index");

    for (int i = 0; process && i < CG_MIN(cg_json_length(calls), failed ? 1 : MOST_CALLS); i++) {
        cJSON *question = cg_json_object();

        cg_json_set(question, "text",
                    cg_json_copy(assertion ? cg_json_get(assertion, "text")
                                           : cg_json_get(failed, "check")));
        set_subject(value, explain(cg_json_at(calls, i), question, process));
    }
    if (process && writer) {
        explain_write(writer, value, process);
        explain_write(cg_json_at(trail, (uint64_t)cg_json_length(trail) - 1), value, process);
    }
}

bool cg_computed_index_row(struct cg_page *page, const cJSON *event)
{
    const cJSON *index = cg_cause_part(event, "computed_index");

    if (!index)
        return false;
    cg_page_add(page, CG_KEY, "why");
    cg_text_printf(page->text, "an index that is computed from sizes and scalars reaches ");
    cg_page_text(page, index, "reaches");
    cg_text_printf(page->text, ", which is out of range for a dimension of size ");
    cg_page_text(page, index, "bound");
    return true;
}

void cg_compiled_unknown_row(struct cg_page *page, const cJSON *event)
{
    const cJSON *maker = cg_maker_of(cg_first_blamed(event));
    const cJSON *launcher = cg_inductor_frame(maker);

    if (launcher && !cg_json_get(maker, "compiled_from") &&
        !cg_json_get(cg_forward_of(maker), "compiled_from") && !has_own_line(maker, launcher))
        cg_page_prose(page, "not known",
                      "which line of the compiled function it was: torch.compile's graphs could "
                      "not be read");
}
