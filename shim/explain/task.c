#include "explain/task.h"

#include "explain/code/sources.h"
#include "explain/program/cells.h"
#include "explain/verdict.h"
#include "reader/tidy.h"
#include "trace/file.h"

cJSON *cg_task_event(const cJSON *task, const cJSON *trace)
{
    double event = cg_json_number(task, "event", -2);

    if (event < 0)
        return event == -1 ? (cJSON *)trace : NULL;
    return cg_json_at(cg_json_get(trace, "later_faults"), (uint64_t)event);
}

static void add_rows(struct cg_page pages[2], const cJSON *task, const cJSON *trace)
{
    const char *location = cg_json_text(task, "location");

    CG_JSON_EACH (index, cg_json_get(task, "findings")) {
        const cJSON *finding =
            cg_json_at(cg_json_get(trace, "findings"), (uint64_t)index->valuedouble);
        bool is_error = cg_json_is(finding, "severity", "error");

        cg_verdict_of_finding(&pages[is_error], finding, CG_PRODUCT_LABEL,
                              is_error ? location : NULL);
    }
    if (cg_task_event(task, trace))
        cg_verdict(&pages[1], trace, cg_task_event(task, trace), location);
}

static void remove_quotes(const struct cg_page *page)
{
    for (const struct cg_row *row = page->first; row; row = row->next) {
        cg_json_remove((cJSON *)row->frame, "source");
        cg_json_remove((cJSON *)row->frame, "mark");
    }
}

/*
 * The rows are made twice: the first time only shows which lines of source they quote. Marks take
 * room, so some of those rows may be gone the second time.
 */
static void add_quoting_rows(struct cg_page pages[2], const cJSON *task, const cJSON *trace,
                             const cJSON *cells)
{
    struct cg_page drafts[2] = {pages[0], pages[1]};

    add_rows(drafts, task, trace);
    for (int i = 0; i < 2; i++) {
        for (const struct cg_row *row = drafts[i].first; row; row = row->next) {
            cg_cells_quote(cells, (cJSON *)row->frame);
            cg_source_attach((cJSON *)row->frame, drafts[i].folder);
        }
    }
    add_rows(pages, task, trace);
    for (int i = 0; i < 2; i++) {
        if (!cg_json_number(task, "source", 0))
            remove_quotes(&drafts[i]);
        cg_page_free(&drafts[i]);
    }
}

void cg_task_conclude(const cJSON *task, cJSON *trace, struct cg_process *process,
                      struct cg_page pages[2])
{
    /* A mere warning, which has no trace, must not have code run in the program. */
    cJSON *cells = cg_cells_learn(trace, cg_json_get(task, "location") ? process : NULL);

    pages[0] = pages[1] = (struct cg_page){.folder = cg_trace_folder(trace)};
    add_quoting_rows(pages, task, trace, cells);
    cg_json_delete(cells);
    if (cg_json_text(task, "path")) {
        char *text = cg_json_print(trace, true);

        cg_trace_replace(cg_json_text(task, "path"), text);
        cg_json_free_text(text);
    }
}
