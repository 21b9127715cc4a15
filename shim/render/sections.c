#include "render/sections.h"

#include "explain/describe/page.h"
#include "explain/verdict.h"
#include "reader/tidy.h"
#include "render/values.h"

#define MOST_FINDINGS 200
#define MOST_ROWS 32
#define VALUE_LIMIT 1000

void cg_section_findings(struct cg_page *page, const struct cg_view *view)
{
    int count = 0;

    for (int errors = 1; errors >= 0; errors--)
        CG_JSON_EACH (finding, cg_json_get(view->trace, "findings"))
            if (cg_json_is(finding, "severity", "error") == errors && count++ < MOST_FINDINGS)
                cg_verdict_of_finding(page, finding, "", NULL);
    if (count > MOST_FINDINGS) {
        cg_page_add(page, CG_CAUTION, "");
        cg_text_printf(page->text, "and %d more in the trace", count - MOST_FINDINGS);
    }
}

static void add_errors(struct cg_page *page, const cJSON *list, const char *label)
{
    int shown = 0;

    for (const cJSON *call = cg_json_first(list); call && shown++ < MOST_ROWS; call = call->next) {
        cg_page_row(page, label);
        cg_page_work(page, call);
        cg_text_printf(page->text, " returned ");
        cg_page_text(page, call, "status");
        cg_page_where(page, " at ", call);
        cg_page_count(page, call);
        if (cg_json_is_true(call, "echo"))
            cg_text_printf(page->text, ", only repeating the fault");
    }
}

void cg_section_errors(struct cg_page *page, const struct cg_view *view)
{
    add_errors(page, cg_json_get(view->trace, "earlier_errors"), "before");
    add_errors(page, cg_json_get(view->trace, "later_errors"), "after");
}

static void append_member(struct cg_page *page, const char *lead, const cJSON *object,
                          const char *key)
{
    if (cg_json_get(object, key))
        cg_text_printf(page->text, "%s", lead);
    cg_value_inline(page->text, cg_json_get(object, key), VALUE_LIMIT);
}

static void add_identity(struct cg_page *page, const cJSON *trace)
{
    const cJSON *process = cg_json_get(trace, "process");
    const cJSON *command = cg_json_get(process, "command");

    if (cg_json_first(command))
        cg_page_row(page, "command");
    CG_JSON_EACH (word, command) {
        if (page->text->length > 2 * VALUE_LIMIT) {
            cg_text_printf(page->text, "...");
            break;
        }
        cg_value_inline(page->text, word, VALUE_LIMIT);
        cg_text_printf(page->text, word->next ? " " : "");
    }
    if (page->folder) {
        cg_page_row(page, "directory");
        append_member(page, "", process, "directory");
    }
    cg_page_row(page, "process");
    append_member(page, "pid ", process, "pid");
    append_member(page, " on ", process, "host");
    append_member(page, ", rank ", process, "rank");
    append_member(page, " of ", process, "world_size");
    append_member(page, ", job ", process, "job");
    append_member(page, ", Python ", process, "python");
    cg_text_printf(page->text, ", at ");
    cg_time_describe(page->text, cg_trace_time(trace));
    if (cg_json_first(cg_json_get(process, "environment"))) {
        cg_page_row(page, "environment");
        append_member(page, "", process, "environment");
    }
}

static void add_machine(struct cg_page *page, const cJSON *trace)
{
    const cJSON *driver = cg_json_get(trace, "driver");
    int shown = 0;

    CG_JSON_EACH (device, cg_json_get(trace, "devices")) {
        if (shown++ == MOST_ROWS)
            break;
        cg_page_row(page, "GPU");
        append_member(page, "", device, "index");
        append_member(page, ": ", device, "name");
        append_member(page, ", compute capability ", device, "compute_capability");
        cg_text_printf(page->text, ", ");
        cg_text_size(page->text, cg_json_number(device, "memory_allocated", 0));
        cg_text_printf(page->text, " allocated of ");
        cg_text_size(page->text, cg_json_number(device, "memory_total", 0));
    }
    if (driver) {
        cg_page_row(page, "driver");
        append_member(page, "CUDA ", driver, "cuda_version");
        append_member(page, ", version ", driver, "version");
    }

    struct cg_text list = {0};
    struct cg_page libraries = {.text = &list};
    CG_JSON_EACH (library, cg_json_get(trace, "libraries"))
        if (list.length < 2 * VALUE_LIMIT) {
            append_member(&libraries, list.length ? ", " : "", library, "name");
            append_member(&libraries, " ", library, "version");
        }
    CG_JSON_EACH (version, cg_json_get(cg_json_get(trace, "process"), "packages"))
        if (version->string && version->valuestring && list.length < 3 * VALUE_LIMIT)
            cg_text_printf(&list, "%s%.32s %.64s", list.length ? ", " : "", version->string,
                           version->valuestring);
    cg_page_prose(page, "libraries", cg_text_string(&list));
    cg_text_free(&list);
}

void cg_section_process(struct cg_page *page, const struct cg_view *view)
{
    const cJSON *shim = cg_json_get(view->trace, "cudaguard");
    const cJSON *statistics = cg_json_get(view->trace, "statistics");

    add_identity(page, view->trace);
    add_machine(page, view->trace);
    if (shim) {
        cg_page_row(page, "cudaguard");
        append_member(page, "", shim, "version");
        append_member(page, ", mode ", shim, "mode");
        append_member(page, "; calls ", statistics, "calls");
        append_member(page, ", kernel launches ", statistics, "kernel_launches");
        append_member(page, ", graph launches ", statistics, "graph_launches");
    }
    CG_JSON_EACH (limit, cg_json_get(shim, "limits"))
        if (limit->valuestring)
            cg_page_prose(page, "limit", limit->valuestring);
}
