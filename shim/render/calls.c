#include "render/calls.h"

#include <string.h>

#include "explain/code/user_line.h"
#include "explain/describe/buffer_row.h"
#include "explain/describe/event.h"
#include "render/folding.h"
#include "render/values.h"

#define MOST_BUFFERS 16
#define MOST_PARAMS 64
#define MOST_ENCLOSING 8
#define SIGNATURE_LIMIT 600
#define BYTES_LIMIT 64

static bool has_failed(const cJSON *call)
{
    const char *status = cg_json_text(call, "status");

    return status && !strcasestr(status, "success");
}

enum cg_mark cg_mark_of(const cJSON *trace, const cJSON *call)
{
    double seq = cg_json_number(call, "seq", -1);

    CG_JSON_EACH (blamed, cg_blamed_calls(trace)) {
        if (cg_json_number(blamed, "seq", -2) != seq)
            continue;
        if (cg_json_is(trace, "reason", "hang"))
            return CG_STUCK;
        return cg_json_is(cg_json_get(trace, "culprit"), "certainty", "exact") ? CG_CULPRIT
                                                                               : CG_CANDIDATE;
    }
    if (cg_json_number(cg_json_get(cg_json_get(trace, "error"), "noticed_by"), "seq", -2) == seq)
        return CG_NOTICED;
    return has_failed(call) ? CG_FAILED : CG_UNMARKED;
}

const char *cg_mark_name(enum cg_mark mark)
{
    static const char *const names[] = {"", "culprit", "candidate", "stuck", "noticed", "failed"};

    return names[mark];
}

void cg_call_inline(struct cg_page *page, const cJSON *call, size_t limit)
{
    if (cg_json_get(call, "kernel")) {
        cg_page_work(page, call);
    } else {
        cg_page_text(page, call, "api");
        cg_arguments_inline(page->text, call, limit);
    }
    if (cg_json_get(call, "captured"))
        cg_text_printf(page->text, " (captured)");
    if (has_failed(call)) {
        cg_text_printf(page->text, " = ");
        cg_page_text(page, call, "status");
    }
}

static void add_function(struct cg_page *page, const cJSON *call)
{
    cg_page_line(page, 2);
    cg_page_text(page, call, "api");
    cg_arguments_block(page, call, 4);
}

static void add_functions(struct cg_page *page, const cJSON *call)
{
    int shown = 0;

    CG_JSON_EACH (outer, cg_json_get(call, "enclosing"))
        if (shown++ < MOST_ENCLOSING)
            add_function(page, outer);
    add_function(page, call);
}

static void add_kernel(struct cg_page *page, const cJSON *kernel)
{
    int shown = 0;

    cg_page_line(page, 2);
    cg_text_printf(page->text, "kernel ");
    cg_value_inline(page->text, cg_json_get(kernel, "name"), SIGNATURE_LIMIT);
    CG_JSON_EACH (param, cg_json_get(kernel, "params")) {
        const cJSON *value = cg_json_get(param, "value");

        if (shown++ == MOST_PARAMS || cg_json_get(param, "hidden"))
            break;
        cg_page_line(page, 4);
        cg_text_printf(page->text, "%.0f: ", cg_json_number(param, "index", 0));
        if (cg_json_text(param, "name")) {
            cg_page_text(page, param, "name");
            cg_text_printf(page->text, " = ");
        }
        if (!value)
            cg_text_printf(page->text, "%.0f bytes, ", cg_json_number(param, "size", 0));
        cg_value_inline(page->text, value ? value : cg_json_get(param, "bytes"), BYTES_LIMIT);
        if (cg_json_get(param, "type")) {
            cg_text_printf(page->text, "  (");
            cg_value_inline(page->text, cg_json_get(param, "type"), BYTES_LIMIT);
            cg_text_printf(page->text, ")");
        }
    }
}

void cg_call_arguments(struct cg_page *page, const cJSON *call)
{
    const cJSON *origin = cg_capture_of(call);

    add_functions(page, call);
    if (cg_json_get(origin, "api")) {
        cg_page_line(page, 2);
        cg_text_printf(page->text, "captured from");
        add_functions(page, origin);
    }
    if (cg_json_get(call, "kernel"))
        add_kernel(page, cg_json_get(call, "kernel"));
}

static bool is_seen(const char *const *addresses, int count, const char *address)
{
    while (count > 0 && strcmp(addresses[count - 1], address) != 0)
        count--;
    return count > 0;
}

enum relevance { SUSPECT, ORDINARY, NOISE };

static enum relevance relevance_of(const cJSON *buffer)
{
    if (!cg_json_text(buffer, "address"))
        return NOISE;
    if (cg_json_get(buffer, "allocation"))
        return cg_buffer_is_dangling(buffer) ? SUSPECT : ORDINARY;
    /* Structs hold stale words in their padding, and a library's scalars live on the host. */
    if ((cg_json_get(buffer, "field_offset") && !cg_json_get(buffer, "parameter")) ||
        (cg_json_text(buffer, "argument") && cg_json_is(buffer, "memory", "host")))
        return NOISE;
    return cg_json_is(buffer, "memory", "unmapped") ? SUSPECT : ORDINARY;
}

void cg_call_visit_buffers(const cJSON *call, void (*visit)(const cJSON *buffer, void *context),
                           void *context)
{
    const cJSON *library = cg_json_first(cg_json_get(call, "enclosing"));
    const cJSON *lists[] = {cg_json_get(library, "buffers"), cg_json_get(call, "buffers")};
    const char *addresses[MOST_BUFFERS];
    int count = 0;

    for (enum relevance wanted = SUSPECT; wanted < NOISE; wanted++)
        for (size_t i = 0; i < CG_COUNT(lists); i++)
            CG_JSON_EACH (buffer, lists[i]) {
                const char *address = cg_json_text(buffer, "address");

                if (relevance_of(buffer) != wanted || count == MOST_BUFFERS ||
                    (cg_json_get(buffer, "field_offset") && is_seen(addresses, count, address)))
                    continue;
                addresses[count++] = address;
                visit(buffer, context);
            }
}

static void add_buffer(const cJSON *buffer, void *page)
{
    cg_page_buffer(page, buffer, -1);
    if (cg_json_get(buffer, "allocation"))
        cg_text_printf(((struct cg_page *)page)->text, "  (0x%lx)",
                       cg_json_word(buffer, "address"));
}

static void add_title(struct cg_page *page, const struct cg_view *view, const cJSON *call,
                      int number)
{
    if (number == 1 && !call->next)
        return;
    cg_page_line(page, 0);
    cg_text_printf(page->text, "%s %d", cg_mark_name(cg_mark_of(view->trace, call)), number);
}

void cg_section_arguments(struct cg_page *page, const struct cg_view *view)
{
    int number = 0;

    for (const cJSON *call = cg_first_blamed(view->trace);
         call && number++ < CG_MOST_DETAILED_CALLS; call = call->next) {
        add_title(page, view, call, number);
        cg_call_arguments(page, call);
        cg_call_visit_buffers(call, add_buffer, page);
    }
}

static void add_stack(struct cg_page *page, const struct cg_view *view, const cJSON *holder,
                      const char *key, const char *title)
{
    const cJSON *frame = cg_json_first(cg_json_get(holder, key));

    if (frame) {
        cg_page_line(page, 2);
        cg_text_printf(page->text, "%s (%s)", title, key[0] == 'p' ? "Python" : "native");
    }
    while (frame) {
        int folded = view->shows_all_frames ? 0 : cg_fold_length(holder, frame);

        cg_page_add(page, folded ? CG_FOLDED_LINE : CG_LINE, "");
        cg_text_printf(page->text, folded ? "    ... " : "    ");
        if (folded) {
            cg_fold_describe(page->text, frame, folded);
        } else {
            cg_frame_describe(page->text, frame, page->folder);
            cg_page_quote(page, frame);
        }
        for (int i = 0; i < CG_MAX(folded, 1); i++)
            frame = frame->next;
    }
}

void cg_section_stacks(struct cg_page *page, const struct cg_view *view)
{
    int number = 0;

    for (const cJSON *call = cg_first_blamed(view->trace);
         call && number++ < CG_MOST_DETAILED_CALLS; call = call->next) {
        const cJSON *origin = cg_capture_of(call);

        add_title(page, view, call, number);
        add_stack(page, view, cg_forward_of(origin ? origin : call), "python_stack",
                  "forward operation");
        add_stack(page, view, origin, "python_stack", "captured at");
        add_stack(page, view, origin, "native_stack", "captured at");
        add_stack(page, view, call, "python_stack", origin ? "replayed at" : "called at");
        add_stack(page, view, call, "native_stack", origin ? "replayed at" : "called at");
        add_stack(page, view, cg_json_get(origin ? origin : call, "backward"), "python_stack",
                  "backward pass started at");
    }
}
