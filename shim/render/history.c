#include "render/history.h"

#include <stdlib.h>
#include <string.h>

#include "explain/code/user_line.h"
#include "explain/describe/event.h"
#include "reader/tidy.h"
#include "render/calls.h"

#define ARGUMENTS_LIMIT 70

/* Consecutive calls that read the same. */
struct run {
    const cJSON *first;
    struct cg_text text;
    enum cg_mark mark;
    int count;
};

static struct run run_of(const struct cg_view *view, const cJSON *call)
{
    struct run run = {.first = call, .mark = cg_mark_of(view->trace, call), .count = 1};
    const cJSON *guilty = cg_maker_of(cg_first_blamed(view->trace));
    struct cg_page page = {
        .text = &run.text, .folder = cg_trace_folder(view->trace), .own = cg_telling_frame(guilty)};

    cg_call_inline(&page, call, ARGUMENTS_LIMIT);
    if (cg_json_get(call, "kernel") && cg_json_get(call, "stream")) {
        cg_text_printf(&run.text, " on stream ");
        cg_page_text(&page, call, "stream");
    }
    cg_page_where(&page, " at ", call);
    return run;
}

static int gather_runs(struct run *runs, const struct cg_view *view)
{
    int count = 0;

    CG_JSON_EACH (call, cg_json_get(view->trace, "recent_calls")) {
        struct run run = run_of(view, call);
        struct run *last = count ? &runs[count - 1] : NULL;

        if (last && last->mark == run.mark &&
            strcmp(cg_text_string(&last->text), cg_text_string(&run.text)) == 0) {
            last->count++;
            cg_text_free(&run.text);
        } else {
            runs[count++] = run;
        }
    }
    return count;
}

static bool is_blamed(const struct run *run)
{
    return run->mark != CG_UNMARKED && run->mark < CG_NOTICED;
}

static void add_run(struct cg_page *page, const struct run *run)
{
    cg_page_add(page, is_blamed(run) ? CG_MARKED_LINE : CG_LINE, "");
    cg_text_printf(page->text, "%s %-9s %6.0f  %s", is_blamed(run) ? ">" : " ",
                   cg_mark_name(run->mark), cg_json_number(run->first, "seq", 0),
                   cg_text_string(&run->text));
    if (run->count > 1)
        cg_text_printf(page->text, " (%d times)", run->count);
}

void cg_section_recent_calls(struct cg_page *page, const struct cg_view *view)
{
    size_t most = (size_t)cg_json_length(cg_json_get(view->trace, "recent_calls"));
    struct run *runs = calloc(most + 1, sizeof *runs);
    int count = view->recent_calls ? gather_runs(runs, view) : 0;
    int blamed = 0;
    int later = 0;

    while (blamed < count && !is_blamed(&runs[blamed]))
        blamed++;

    /* The host may have run far ahead of the culprit, and what led up to it matters more. */
    int end = CG_MIN(count, CG_MAX(blamed + 1 + view->recent_calls / 4, view->recent_calls));
    for (int i = 0; i < count; i++) {
        if (i >= end)
            later += runs[i].count;
        else if (i >= end - view->recent_calls)
            add_run(page, &runs[i]);
        cg_text_free(&runs[i].text);
    }
    if (later) {
        cg_page_add(page, CG_FOLDED_LINE, "");
        cg_text_printf(page->text, "    ... %d later call%s", later, later > 1 ? "s" : "");
    }
    free(runs);
}
