#include "preload/report/brief.h"

#include <unistd.h>

#include "base/output.h"
#include "base/shortage.h"
#include "preload/report/verdicts.h"
#include "trace/message.h"

#define NAME_LIMIT 200

static void add(struct cg_text *text, const char *lead, const char *words, size_t limit)
{
    if (words) {
        cg_text_printf(text, "%s", lead);
        cg_text_printable(text, words, limit);
    }
}

static void add_line(struct cg_text *text, const cJSON *call)
{
    const cJSON *frame = cg_json_first(cg_json_get(cg_json_get(call, "origin"), "python_stack"));

    frame = frame ? frame : cg_json_first(cg_json_get(call, "python_stack"));
    add(text, "\n  python      ", cg_json_text(frame, "file"), SIZE_MAX);
    if (frame)
        cg_text_printf(text, ":%.0f", cg_json_number(frame, "line", 0));
    add(text, " in ", cg_json_text(frame, "function"), NAME_LIMIT);
}

static void add_end(struct cg_text *text, const char *location, const char *problem)
{
    add(text, "\n  trace       ", location, SIZE_MAX);
    cg_text_printf(text, "\n  note        cudaguard-libs/" CG_HELPER_NAME " %s%s\n", problem,
                   location ? "; 'cudaguard show' explains the trace" : "");
}

static void add_event(struct cg_text *text, const cJSON *event)
{
    const cJSON *error = cg_json_get(event, "error");
    const cJSON *culprit = cg_json_get(event, "culprit");
    const cJSON *call = cg_json_first(cg_json_get(culprit, "calls"));
    const char *kernel = cg_json_text(cg_json_get(call, "kernel"), "name");

    if (cg_json_get(error, "code"))
        cg_text_printf(text, "cudaguard: %s (CUDA error %.0f)", cg_json_words(error, "name"),
                       cg_json_number(error, "code", 0));
    else
        cg_text_printf(text, "cudaguard: possible hang");
    add(text, kernel ? "\n  kernel      " : "\n  call        ",
        kernel ? kernel : cg_json_text(call, "api"), NAME_LIMIT);
    if (call)
        cg_text_printf(text,
                       cg_json_is(culprit, "certainty", "exact") ? "  (exact)"
                                                                 : "  (a candidate, of %d)",
                       cg_json_length(cg_json_get(culprit, "calls")));
    add_line(text, call);
}

void cg_brief_print(const cJSON *task, const cJSON *trace, const char *problem)
{
    const char *location = cg_json_text(task, "location");
    const cJSON *later =
        cg_json_at(cg_json_get(trace, "later_faults"), cg_json_word(task, "event"));
    struct cg_text text = {0};

    CG_JSON_EACH (index, cg_json_get(task, "findings")) {
        const cJSON *finding =
            cg_json_at(cg_json_get(trace, "findings"), (uint64_t)index->valuedouble);

        cg_text_printf(&text, "cudaguard: %s [%s]", cg_json_words(finding, "severity"),
                       cg_json_words(finding, "rule"));
        add(&text, "\n  problem     ", cg_json_text(finding, "message"), SIZE_MAX);
        add_line(&text, cg_json_get(finding, "call"));
        add_end(&text, location, problem);
    }
    if (cg_json_get(task, "event")) {
        add_event(&text, later ? later : trace);
        add_end(&text, location, problem);
    }
    if (!cg_shortage_happened()) {
        cg_verdicts_add(task, trace, cg_text_string(&text));
        cg_stderr_write(text.data, text.length);
    }
    cg_text_free(&text);
}
