#include "explain/verdict.h"

#include <limits.h>
#include <string.h>

#include "api/generated/driver.h"
#include "base/loaded.h"
#include "explain/cause/cause_rows.h"
#include "explain/cause/exception.h"
#include "explain/cause/nan_rows.h"
#include "explain/code/authors.h"
#include "explain/code/user_line.h"
#include "explain/describe/argument.h"
#include "explain/describe/blamed.h"
#include "explain/describe/buffer_row.h"
#include "explain/describe/event.h"
#include "explain/describe/fit.h"
#include "explain/describe/meaning.h"
#include "explain/describe/page.h"
#include "explain/gather/keep.h"
#include "explain/program/compiled.h"
#include "explain/program/kernel_line.h"
#include "explain/repeats.h"
#include "explain/replay/rows.h"
#include "reader/tidy.h"

#define MOST_CANDIDATES 3
#define MOST_STUCK 4
#define MOST_BUFFERS 4
#define MOST_FINDINGS 2
#define MOST_LATER_FAULTS 8
#define LABEL_LIMIT 200
#define PATH_LIMIT 1000

static void add_header(struct cg_page *page, const cJSON *trace, double device)
{
    double rank = cg_json_number(cg_json_get(trace, "process"), "rank", -1);

    if (device >= 0)
        cg_text_printf(page->text, " on GPU %.0f", device);
    if (rank >= 0)
        cg_text_printf(page->text, ", rank %.0f", rank);
}

/* What the cause is, where that says more than the error's name. */
static void add_title(struct cg_page *page, const cJSON *event, int code)
{
    static const char *const ranged[] = {"index", "id", "label"};
    const cJSON *value = cg_cause_part(event, "value");
    const cJSON *access = cg_json_get(cg_json_get(event, "error"), "access");

    for (size_t i = 0; i < CG_COUNT(ranged); i++)
        if (cg_json_is(value, "subject", ranged[i]) && cg_json_get(value, "bound"))
            cg_text_printf(page->text, "index out of range: ");
    if (code == CUDA_ERROR_ILLEGAL_ADDRESS &&
        (cg_json_is(access, "kind", "read") || cg_json_is(access, "kind", "write")))
        cg_text_printf(page->text, "illegal %s", cg_json_text(access, "kind"));
    else
        cg_text_printf(
            page->text, "%s",
            cg_meaning_of(cg_is_assertion(cg_json_get(event, "error")) ? CUDA_ERROR_ASSERT : code)
                ->title);
    cg_text_printf(page->text, " (CUDA error %d)", code);
}

/* What the program had said that it was doing: a test, a step, a request. */
static void add_labels(struct cg_page *page, const cJSON *call)
{
    const cJSON *labels = cg_json_get(call, "labels");

    CG_JSON_EACH (label, labels) {
        if (label == labels->child)
            cg_page_row(page, "during");
        else
            cg_text_printf(page->text, ", ");
        cg_text_printable(page->text, label->string ? label->string : "", LABEL_LIMIT);
        cg_text_printf(page->text, " ");
        cg_text_printable(page->text, label->valuestring ? label->valuestring : "", LABEL_LIMIT);
    }
}

static void add_trace(struct cg_page *page, const char *location)
{
    if (location) {
        cg_page_row(page, "trace");
        cg_text_printable(page->text, location, PATH_LIMIT);
    }
}

/* Between the user's line and the kernel: the framework's function, the library, the source. */
static void add_route(struct cg_page *page, const cJSON *call)
{
    const cJSON *holder = cg_maker_of(call);
    const cJSON *innermost = cg_json_first(cg_json_get(holder, "python_stack"));
    const cJSON *native = cg_user_native_frame(holder);
    const char *module = cg_json_text(cg_json_get(call, "kernel"), "module");
    const char *separator = "";

    if (!innermost && !cg_library_call(call) && !cg_json_get(holder, "backward"))
        return;
    /* Every kernel of Triton's or Inductor's takes the same way. */
    if (innermost && cg_author_of(innermost) == CG_BY_LAUNCHER && !cg_library_call(call))
        return;
    cg_page_row(page, "through");
    if (innermost && innermost != cg_inner_frame(holder)) {
        cg_page_text(page, innermost, "function");
        cg_text_printf(page->text, "() in ");
        cg_text_printable(page->text, cg_file_name(cg_json_words(innermost, "file")), PATH_LIMIT);
        separator = ", then ";
    }
    cg_text_printf(page->text, "%s", separator);
    cg_page_outermost(page, holder);
    if (module) {
        cg_text_printf(page->text, cg_library_call(call) ? " in " : " from ");
        cg_text_printable(page->text, cg_file_name(module), PATH_LIMIT);
    }
    if (innermost && module && cg_json_get(native, "file") &&
        cg_json_is(native, "module", module)) {
        cg_text_printf(page->text, " at ");
        cg_frame_describe(page->text, native, page->folder);
    }
}

/* How much a buffer deserves a row: 2 if it is suspect, 0 if it is probably noise. */
static int interest(const cJSON *buffer, double device)
{
    const cJSON *allocation = cg_json_get(buffer, "allocation");

    if (cg_buffer_is_stray(buffer))
        return 2;
    if (allocation)
        return device >= 0 && cg_json_number(allocation, "device", device) != device ? 2 : 1;
    return cg_json_is(buffer, "memory", "host") ? 0 : 1;
}

static bool has_bad_value(const cJSON *culprit)
{
    return cg_json_get(cg_json_get(culprit, "cause"), "value");
}

/* A kernel that got as far as its assertion may never follow a pointer, such as a functor's. */
static int interest_for(const cJSON *culprit, const cJSON *buffer, double device)
{
    const cJSON *value = cg_json_get(cg_json_get(culprit, "cause"), "value");
    bool is_checked = cg_json_get(value, "count") || cg_json_get(value, "expected");

    if (cg_cause_mentions(culprit, buffer))
        return 3;
    return is_checked && !cg_json_get(buffer, "allocation") ? 0 : interest(buffer, device);
}

/* Those that the cause speaks of come first. Beside a clear cause, ordinary ones are only noise. */
static void add_buffers(struct cg_page *page, const cJSON *culprit)
{
    const cJSON *call = cg_json_first(cg_json_get(culprit, "calls"));
    double device = cg_json_number(call, "device", -1);
    bool is_explained = has_bad_value(culprit) || cg_cause_is_freed_argument(culprit);
    int shown = 0;

    for (int wanted = 3; wanted >= (is_explained ? 2 : 1); wanted--)
        CG_JSON_EACH (buffer, cg_telling_buffers(call))
            if (interest_for(culprit, buffer, device) == wanted && shown++ < MOST_BUFFERS) {
                cg_page_buffer(page, buffer, device);
                page->last->worth = wanted > 1 ? CG_IMPORTANT : shown > 2 ? CG_SPARE : CG_USEFUL;
            }
}

static void add_exact(struct cg_page *page, const cJSON *culprit, const char *label)
{
    const cJSON *call = cg_json_first(cg_json_get(culprit, "calls"));
    const cJSON *origin = cg_capture_of(call);
    const cJSON *value = cg_json_get(cg_json_get(culprit, "cause"), "value");

    cg_page_place(page, origin ? "captured at" : "launched at", origin ? origin : call);
    if (origin)
        cg_page_place_briefly(page, "replayed at", call);
    cg_module_row(page, call);
    cg_repeats_row(page, culprit);
    add_labels(page, call);
    cg_page_add(page, CG_KEY, label);
    cg_page_work(page, call);
    cg_text_printf(page->text, "  (exact)");
    if (!value)
        add_route(page, call);
    add_buffers(page, culprit);
    /* Of two scalars that were multiplied, either may be the wrong one. */
    if (!cg_library_call(call) && (!value || cg_json_get(value, "scalar")))
        cg_scalars_row(page, call);
}

static void add_candidates(struct cg_page *page, const cJSON *culprit, bool is_hang)
{
    const cJSON *calls = cg_json_get(culprit, "calls");
    double count = cg_json_length(calls) + cg_json_number(culprit, "unlisted", 0);
    const cJSON *address = cg_json_get(cg_json_get(culprit, "cause"), "address");
    bool is_explained = has_bad_value(culprit) || cg_json_is(address, "place", "argument");
    int most = is_hang ? MOST_STUCK : is_explained ? 1 : MOST_CANDIDATES;
    int shown = 0;

    for (const cJSON *call = cg_json_first(calls); call && shown < most; call = call->next) {
        const cJSON *origin = cg_capture_of(call);

        cg_page_place_briefly(page, origin ? "captured at" : "launched at", origin ? origin : call);
        if (is_explained) {
            if (origin)
                cg_page_place_briefly(page, "replayed at", call);
            cg_module_row(page, call);
            cg_repeats_row(page, culprit);
        }
        shown++;
        cg_page_row(page, !is_hang                       ? "candidate"
                          : cg_json_get(call, "waiting") ? "waiting"
                                                         : "stuck");
        cg_page_work(page, call);
        cg_text_printf(page->text, " on stream ");
        cg_page_text(page, call, "stream");
        if (!is_hang)
            cg_text_printf(page->text, "  (%d of %.0f)", shown, count);
        if (is_explained)
            add_buffers(page, culprit);
    }
    if (cg_capture_of(cg_json_first(calls)) && !is_explained)
        cg_page_place_briefly(page, "replayed at", cg_json_first(calls));
    add_labels(page, cg_json_first(calls));
    if (is_hang && count > shown) {
        cg_page_row(page, "and");
        cg_text_printf(page->text, "%.0f more in the trace", count - shown);
    }
}

static void add_culprit(struct cg_page *page, const cJSON *culprit, bool is_hang)
{
    const cJSON *first = cg_json_first(cg_json_get(culprit, "calls"));
    const char *note = cg_json_text(culprit, "note");

    if (first && cg_json_is(culprit, "certainty", "exact"))
        add_exact(page, culprit, is_hang ? "stuck" : "caused by");
    else if (first)
        add_candidates(page, culprit, is_hang);
    else
        cg_page_prose(page, "caused by", "unknown: no recorded work was running");
    if (note)
        cg_page_prose(page, "note", note);
    if (cg_json_text(culprit, "bypass"))
        cg_page_prose(page, "unguarded", cg_json_text(culprit, "bypass"));
}

static bool is_blamed(const cJSON *culprit, double seq)
{
    for (const cJSON *call = cg_json_first(cg_json_get(culprit, "calls")); call;
         call = call->next) {
        if (cg_json_number(call, "seq", -1) == seq)
            return true;
        for (const cJSON *outer = cg_json_first(cg_json_get(call, "enclosing")); outer;
             outer = outer->next)
            if (cg_json_number(outer, "seq", -1) == seq)
                return true;
    }
    return false;
}

static void add_finding_row(struct cg_page *page, const cJSON *finding, const cJSON *culprit)
{
    const char *label = cg_json_is(finding, "severity", "error") ? "finding" : "warning";
    bool is_said =
        cg_json_is(finding, "rule", "graph-freed-memory") && cg_cause_is_freed_argument(culprit);
    struct cg_text prose = {0};

    cg_text_printf(&prose, "%s [%s]",
                   is_said ? "keep that memory alive as long as the graph, or capture again"
                           : cg_json_words(finding, "message"),
                   cg_json_words(finding, "rule"));
    cg_page_prose(page, label, cg_text_string(&prose));
    cg_text_free(&prose);
}

/* Those about the blamed calls, and those made on the occasion of the fault itself. */
static void add_findings(struct cg_page *page, const cJSON *trace, const cJSON *event)
{
    const cJSON *culprit = cg_json_get(event, "culprit");
    double noticed_by =
        cg_json_number(cg_json_get(cg_json_get(event, "error"), "noticed_by"), "seq", -2);
    int shown = 0;
    int others = 0;

    for (const cJSON *finding = cg_json_first(cg_json_get(trace, "findings")); finding;
         finding = finding->next) {
        double first = cg_json_number(cg_json_get(finding, "call"), "seq", -1);
        double last = cg_json_number(finding, "last_seq", -1);
        bool is_related =
            is_blamed(culprit, first) || is_blamed(culprit, last) || last == noticed_by;

        if (is_related && shown++ < MOST_FINDINGS)
            add_finding_row(page, finding, culprit);
        else
            others++;
    }
    if (others) {
        cg_page_row(page, "see also");
        cg_text_printf(page->text, "%d other finding%s in the trace", others,
                       others > 1 ? "s" : "");
    }
}

static bool has_finding(const cJSON *trace, const cJSON *culprit, const char *rule)
{
    CG_JSON_EACH (finding, cg_json_get(trace, "findings"))
        if (cg_json_is(finding, "rule", rule) &&
            is_blamed(culprit, cg_json_number(finding, "last_seq", -1)))
            return true;
    return false;
}

static void add_hints(struct cg_page *page, const cJSON *trace, const cJSON *culprit)
{
    const cJSON *address = cg_json_get(cg_json_get(culprit, "cause"), "address");
    int shown = 0;

    CG_JSON_EACH (hint, cg_json_get(culprit, "hints")) {
        const char *message = cg_json_text(hint, "message");
        bool is_said = (cg_json_is(hint, "kind", "misaligned") &&
                        has_finding(trace, culprit, "launch-arg-misaligned")) ||
                       has_bad_value(culprit) ||
                       cg_json_get(cg_json_get(culprit, "cause"), "computed_index") ||
                       (address && !cg_json_is(address, "basis", "nearest") &&
                        !cg_json_is(address, "basis", "line"));

        if (!message || !*message || is_said)
            continue;
        cg_page_prose(page, "hint", message);
        if (shown++)
            page->last->worth = CG_SPARE;
    }
}

/* Beside a value that is only inferred, it is the evidence. A proven one says all that it does. */
static void add_checked_assertion(struct cg_page *page, const cJSON *event)
{
    const cJSON *value = cg_cause_part(event, "value");

    if (value && !cg_json_is_true(value, "proven"))
        cg_assertion_row(page, event);
}

/* As when one operation launches a kernel and then waits for it. */
static bool is_on_guilty_line(const cJSON *culprit, const cJSON *call)
{
    const cJSON *guilty = cg_json_first(cg_json_get(culprit, "calls"));

    return cg_json_is(culprit, "certainty", "exact") && cg_is_same_place(guilty, call);
}

static void add_noticed_by(struct cg_page *page, const cJSON *event)
{
    const cJSON *noticed_by = cg_json_get(cg_json_get(event, "error"), "noticed_by");
    const cJSON *culprit = cg_json_get(event, "culprit");

    if (!noticed_by) {
        cg_page_prose(page, "noticed by", "cudaguard itself, before any call returned it");
    } else if (!is_blamed(culprit, cg_json_number(noticed_by, "seq", -2)) &&
               !is_on_guilty_line(culprit, noticed_by)) {
        cg_page_row(page, "noticed by");
        cg_page_outermost(page, noticed_by);
        cg_page_where(page, " at ", noticed_by);
        if (!cg_json_is(culprit, "certainty", "unknown"))
            cg_text_printf(page->text, ", which is not the cause");
    }
}

static void add_earlier_error(struct cg_page *page, const cJSON *trace)
{
    const cJSON *last = cg_json_first(cg_json_get(trace, "earlier_errors"));

    while (last && last->next)
        last = last->next;
    if (!last)
        return;
    cg_page_row(page, "earlier");
    cg_page_work(page, last);
    cg_text_printf(page->text, " failed with ");
    cg_page_text(page, last, "status");
    cg_page_where(page, " at ", last);
}

static void add_fence(struct cg_page *page, const cJSON *trace)
{
    const cJSON *fence = cg_json_get(cg_json_get(trace, "cudaguard"), "fence");

    CG_JSON_EACH (change, cg_json_get(fence, "changes"))
        if (change->valuestring)
            cg_page_prose(page, "fence", change->valuestring);
}

void cg_verdict(struct cg_page *page, const cJSON *trace, const cJSON *event, const char *location)
{
    const cJSON *error = cg_json_get(event, "error");
    const cJSON *culprit = cg_json_get(event, "culprit");
    double number = cg_json_number(error, "code", 0);
    int code = (int)CG_MAX(CG_MIN(number, INT_MAX), INT_MIN);
    double device = cg_json_number(cg_json_first(cg_json_get(culprit, "calls")), "device",
                                   cg_json_number(error, "device", -1));

    cg_page_add(page, code ? CG_FAILURE : CG_CAUTION, CG_PRODUCT_LABEL);
    if (code)
        add_title(page, event, code);
    else
        cg_text_printf(page->text, "possible hang: GPU work has stopped making progress");
    add_header(page, trace, device);

    page->own = cg_telling_frame(cg_maker_of(cg_json_first(cg_json_get(culprit, "calls"))));

    struct cg_row *heading = page->last;
    bool is_specific = cg_cause_rows(page, event) || cg_computed_index_row(page, event) ||
                       cg_exception_why(page, event);
    cg_exception_heap(page, event);
    cg_device_place_rows(page, event);
    cg_kernel_line_row(page, event);
    if (!has_bad_value(culprit))
        is_specific |= cg_assertion_row(page, event);
    add_culprit(page, culprit, !code);
    cg_replay_outcome_row(page, event);
    add_checked_assertion(page, event);
    add_findings(page, trace, event);
    add_hints(page, trace, culprit);
    if (code)
        add_noticed_by(page, event);
    add_earlier_error(page, trace);
    add_fence(page, trace);
    cg_cause_stopped_row(page, event);
    cg_compiled_unknown_row(page, event);
    cg_internals_row(page, event);
    if (!is_specific)
        cg_page_prose(
            page, "meaning",
            code ? cg_meaning_of(code)->usually
                 : "Usually a kernel waits for a flag, a peer or a rank that never comes, or "
                   "loops without end. The program was left running.");
    cg_bundle_row(page, event);
    add_trace(page, location);
    cg_page_fit(page, heading);
    page->own = NULL;
}

void cg_verdict_of_finding(struct cg_page *page, const cJSON *finding, const char *label,
                           const char *location)
{
    const cJSON *call = cg_json_get(finding, "call");
    const cJSON *allocation = cg_json_get(finding, "allocation");
    const cJSON *description = cg_json_get(finding, "described_by");

    cg_page_add(page, cg_json_is(finding, "severity", "error") ? CG_FAILURE : CG_CAUTION, label);

    struct cg_row *heading = page->last;
    cg_page_text(page, finding, "severity");
    cg_text_printf(page->text, " [");
    cg_page_text(page, finding, "rule");
    cg_text_printf(page->text, "] in ");
    cg_page_outermost(page, call);
    if (!*label)
        cg_page_count(page, finding);
    cg_page_place(page, "called at", call);
    cg_module_row(page, call);
    add_labels(page, call);
    cg_page_add(page, CG_SEARCHABLE, "problem");
    cg_text_printable(page->text, cg_json_words(finding, "message"), SIZE_MAX);
    cg_nan_rows(page, finding);
    cg_page_place(page,
                  strstr(cg_json_words(description, "api"), "Plan") ? "planned at" : "defined at",
                  description);
    cg_page_place(page, "other use", cg_json_get(finding, "other_call"));
    cg_page_place(page, "allocated", allocation);
    cg_page_place(page, "captured at", cg_capture_of(call));
    cg_page_place(page, "freed at", cg_json_get(allocation, "freed"));
    cg_page_place(page, "reused at", cg_json_get(finding, "successor"));
    add_trace(page, location);
    cg_page_fit(page, heading);
}

void cg_verdict_of_trace(struct cg_page *page, const cJSON *trace, const char *path)
{
    const cJSON *finding = cg_first_error_finding(trace);
    int later = 0;

    page->folder = cg_trace_folder(trace);
    if (cg_json_is(trace, "reason", "sticky-error") || cg_json_is(trace, "reason", "hang")) {
        cg_verdict(page, trace, trace, path);
    } else if (finding) {
        cg_verdict_of_finding(page, finding, CG_PRODUCT_LABEL, path);
    } else {
        cg_page_add(page, CG_ALL_CLEAR, CG_PRODUCT_LABEL);
        cg_text_printf(page->text, "no fault and no error finding");
        cg_page_row(page, "reason");
        cg_page_text(page, trace, "reason");
        add_trace(page, path);
    }
    CG_JSON_EACH (event, cg_json_get(trace, "later_faults"))
        if (later++ < MOST_LATER_FAULTS)
            cg_verdict(page, trace, event, NULL);
    page->folder = NULL;
}
