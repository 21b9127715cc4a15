#include "explain/jobs/summary.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/loaded.h"
#include "explain/code/kernel_name.h"
#include "explain/code/user_line.h"
#include "explain/describe/blamed.h"
#include "explain/describe/event.h"
#include "explain/describe/meaning.h"
#include "explain/describe/page.h"
#include "reader/tidy.h"
#include "trace/collective.h"

#define NAME_LIMIT 200
#define NVLINK_UNCORRECTABLE 220

static enum cg_outcome outcome_of(const cJSON *trace)
{
    const cJSON *calls = cg_blamed_calls(trace);
    bool has_own_work = false;

    CG_JSON_EACH (call, calls)
        has_own_work |= !cg_is_collective(cg_json_text(cg_json_get(call, "kernel"), "name")) &&
                        !cg_json_get(call, "waiting");
    if (cg_json_is(trace, "reason", "hang"))
        return has_own_work || !cg_json_first(calls) ? CG_OWN_HANG : CG_COLLECTIVE_HANG;
    if (!cg_json_is(trace, "reason", "sticky-error"))
        return cg_json_is(trace, "reason", "exit") ? CG_HEALTHY : CG_FINDING;
    return has_own_work &&
                   cg_json_number(cg_json_get(trace, "error"), "code", 0) != NVLINK_UNCORRECTABLE
               ? CG_OWN_FAULT
               : CG_SHARED_FAULT;
}

/* Without shapes, addresses and folders, which differ between ranks that share a bug. */
static void describe_call(struct cg_page *page, const cJSON *call)
{
    const cJSON *origin = cg_capture_of(call);
    const cJSON *holder = origin ? origin : call;
    const cJSON *frame = cg_telling_frame(holder);
    const char *kernel = cg_json_text(cg_json_get(call, "kernel"), "name");
    const char *file = cg_json_text(frame, "file");

    if (kernel) {
        cg_text_printf(page->text, "kernel ");
        cg_kernel_name_short(page->text, kernel);
    } else {
        cg_page_outermost(page, call);
    }
    if (frame)
        cg_text_printf(page->text, cg_is_told_by_forward(holder) ? " in the backward of " : " at ");
    if (file) {
        cg_text_printable(page->text, cg_file_name(file), NAME_LIMIT);
        cg_text_printf(page->text, ":%.0f", cg_json_number(frame, "line", 0));
    } else if (frame) {
        cg_frame_describe(page->text, frame, NULL);
    }
}

static char *describe(const cJSON *trace)
{
    const cJSON *culprit = cg_json_get(trace, "culprit");
    const cJSON *call = cg_json_first(cg_json_get(culprit, "calls"));
    const cJSON *finding = cg_first_error_finding(trace);
    double code = cg_json_number(cg_json_get(trace, "error"), "code", 0);
    struct cg_text text = {0};
    struct cg_page page = {.text = &text};

    if (cg_json_is(trace, "reason", "sticky-error")) {
        cg_text_printf(&text, "%s (CUDA error %.0f)%s",
                       cg_meaning_of(code > 0 && code < INT_MAX ? (int)code : 0)->title, code,
                       !call                                       ? ", with no work running"
                       : cg_json_is(culprit, "certainty", "exact") ? " in "
                                                                   : ", perhaps in ");
    } else if (cg_json_is(trace, "reason", "hang")) {
        cg_text_printf(&text, call ? "no progress in " : "no progress");
    } else if (finding) {
        cg_text_printf(&text, "error [");
        cg_page_text(&page, finding, "rule");
        cg_text_printf(&text, "] in ");
        call = cg_json_get(finding, "call");
    } else {
        cg_text_printf(&text, "no fault; the trace's reason is ");
        cg_page_text(&page, trace, "reason");
        call = NULL;
    }
    if (call)
        describe_call(&page, call);
    return text.data;
}

/* How long before the trace was made the oldest blamed call was. */
static double seconds_since_launch(const cJSON *trace)
{
    double now = cg_json_number(cg_json_get(trace, "process"), "time_us", 0);
    double oldest = now;

    CG_JSON_EACH (call, cg_blamed_calls(trace))
        oldest = CG_MIN(oldest, cg_json_number(call, "time_us", now));
    return (now - oldest) / 1e6;
}

static char *printable_copy(const char *string, size_t limit)
{
    struct cg_text text = {0};

    cg_text_printable(&text, string, limit);
    return text.data ? text.data : strdup("");
}

void cg_summary_make(struct cg_summary *summary, const cJSON *trace, const char *path)
{
    const cJSON *process = cg_json_get(trace, "process");
    double noticed = cg_trace_time(trace);

    *summary = (struct cg_summary){
        .path = printable_copy(path, PATH_MAX),
        .host = printable_copy(cg_json_words(process, "host"), NAME_LIMIT),
        .job = printable_copy(cg_json_words(process, "job"), NAME_LIMIT),
        .what = describe(trace),
        .pid = cg_json_number(process, "pid", 0),
        .rank = cg_json_number(process, "rank", -1),
        .world_size = cg_json_number(process, "world_size", 0),
        .launched = noticed ? noticed - seconds_since_launch(trace) : 0,
        .noticed = noticed,
        .outcome = outcome_of(trace),
        .source = path,
    };
}

void cg_summary_free(struct cg_summary *summary)
{
    free(summary->path);
    free(summary->host);
    free(summary->job);
    free(summary->what);
    cg_json_delete(summary->trace);
}
