#include "explain/replay/rows.h"

#include <inttypes.h>
#include <stdlib.h>

#include "explain/code/cubin.h"
#include "explain/code/demangle.h"
#include "explain/code/kernel_name.h"
#include "explain/code/user_line.h"
#include "explain/describe/argument.h"
#include "explain/describe/blamed.h"
#include "explain/describe/event.h"
#include "explain/describe/page.h"

#define MOST_CALLERS 3
#define MOST_ARGUMENTS 4
#define LINEINFO " (build with -lineinfo to see the line)"

/* ", block 2", or ", block (2,1,0)" */
static void append_position(struct cg_page *page, const cJSON *place, const char *name)
{
    const cJSON *position = cg_json_get(place, name);
    const cJSON *x = cg_json_first(position);
    bool is_flat = true;

    if (!x)
        return;
    CG_JSON_EACH (number, position)
        is_flat &= number == x || number->valuedouble == 0;
    cg_text_printf(page->text, ", %s ", name);
    if (is_flat)
        cg_text_printf(page->text, "%.0f", x->valuedouble);
    else
        cg_page_tuple(page, position);
}

static void append_frame(struct cg_page *page, const cJSON *frame)
{
    if (cg_json_text(frame, "file")) {
        cg_frame_describe(page->text, frame, page->folder);
    } else {
        cg_kernel_name_short(page->text, cg_json_words(frame, "function"));
        cg_text_printf(page->text, "+%#" PRIx64, cg_json_word(frame, "offset"));
    }
}

/* The nearest ones, and always the kernel's own line, which is quoted. */
static void add_callers(struct cg_page *page, const cJSON *place)
{
    int shown = 0;

    CG_JSON_EACH (frame, cg_json_get(place, "callers")) {
        if (frame->next &&
            (shown == MOST_CALLERS - 1 || cg_is_toolkit_source(cg_json_text(frame, "file"))))
            continue;
        if (shown++)
            cg_text_printf(page->text, ", from ");
        else
            cg_page_row(page, "called by");
        append_frame(page, frame);
        if (!frame->next && cg_json_text(frame, "file"))
            cg_page_quote(page, frame);
    }
}

static void add_place(struct cg_page *page, const cJSON *place, const char *without_line)
{
    cg_page_row(page, "in kernel");
    append_frame(page, place);
    append_position(page, place, "block");
    append_position(page, place, "thread");
    if (cg_json_get(place, "warp"))
        cg_text_printf(page->text, ", warp %" PRIu64, cg_json_word(place, "warp"));
    if (cg_json_text(place, "file"))
        cg_page_quote(page, place);
    else
        cg_text_printf(page->text, "%s", without_line);
    add_callers(page, place);
}

bool cg_replay_place_rows(struct cg_page *page, const cJSON *place)
{
    if (!cg_json_get(place, "function"))
        return false;
    add_place(page, place, LINEINFO);
    if (cg_json_get(place, "address")) {
        cg_page_row(page, "access");
        cg_text_printf(page->text, "%s", cg_an_access(place, "operation"));
        if (cg_json_get(place, "bytes"))
            cg_text_printf(page->text, " of %" PRIu64 " bytes", cg_json_word(place, "bytes"));
        cg_text_printf(page->text, " at %#" PRIx64, cg_json_word(place, "address"));
    }
    return true;
}

/* Nobody can build a vendor's kernel again, and few would PyTorch's. */
static const char *advice_for(const cJSON *call)
{
    const char *name = cg_json_words(cg_json_get(call, "kernel"), "name");

    return cg_library_call(call) || cg_kernel_is_librarys(name)
               ? " (a library's kernel, without lines)"
               : LINEINFO;
}

static void add_exception_place(struct cg_page *page, const cJSON *error, const char *advice)
{
    const cJSON *exception = cg_json_get(error, "exception");
    const cJSON *code = cg_json_get(error, "device_code");

    if (cg_json_text(code, "file")) {
        add_place(page, code, "");
        return;
    }

    char *name = cg_demangle(cg_json_text(exception, "kernel"));
    cg_page_row(page, "in kernel");
    cg_kernel_name_short(page->text, name);
    cg_text_printf(page->text, "+%#" PRIx64 "%s", cg_json_word(exception, "offset"),
                   code ? advice : "");
    free(name);
}

void cg_device_place_rows(struct cg_page *page, const cJSON *event)
{
    const cJSON *error = cg_json_get(event, "error");
    const cJSON *exception = cg_json_get(error, "exception");
    const cJSON *place = cg_json_get(cg_replay_of(event), "place");
    const char *advice = advice_for(cg_first_blamed(event));
    /* What the program's own fault told comes before a replay that went another way. */
    bool is_apt = cg_json_get(place, "function") &&
                  (!cg_json_text(exception, "kernel") ||
                   cg_json_word(exception, "offset") == cg_json_word(place, "offset"));

    if (is_apt && (cg_json_text(place, "file") || !cg_json_get(error, "assertion")))
        add_place(page, place, advice);
    else if (cg_json_text(exception, "kernel"))
        add_exception_place(page, error, advice);
}

static void say_passed(struct cg_page *page, const cJSON *replay)
{
    uint64_t tried = cg_json_word(replay, "candidates_tried");

    if (tried > 1)
        cg_text_printf(page->text,
                       "none of %" PRIu64 " candidates faulted there again, which clears none",
                       tried);
    else
        cg_text_printf(page->text, "it did not fault again, which does not clear it");
    cg_text_printf(page->text, ": suspect a race, or a kernel that works in place");
    if (cg_json_get(replay, "unsaved_bytes")) {
        cg_text_printf(page->text, "; and ");
        cg_text_size(page->text, cg_json_number(replay, "unsaved_bytes", 0));
        cg_text_printf(page->text, " of its memory could not be saved");
    }
}

static void say_dependence(struct cg_page *page, const cJSON *arguments, const cJSON *call)
{
    int shown = 0;

    if (!cg_json_first(arguments)) {
        cg_text_printf(
            page->text,
            ", even with zeros in every buffer: look at the sizes, numbers and pointers passed");
        return;
    }
    cg_text_printf(page->text, ", but not with zeros in ");
    CG_JSON_EACH (argument, arguments) {
        if (shown == MOST_ARGUMENTS) {
            cg_text_printf(page->text, " and %d more", cg_json_length(arguments) - shown);
            break;
        }
        cg_text_printf(page->text, !shown++ ? "" : argument->next ? ", " : " and ");
        cg_page_argument(page, argument, call);
    }
    cg_text_printf(page->text, ": it depends on that data");
}

static void say_faulted(struct cg_page *page, const cJSON *event)
{
    const cJSON *replay = cg_replay_of(event);
    const cJSON *place = cg_json_get(replay, "place");

    if (cg_json_is(replay, "match", "other-error")) {
        cg_text_printf(page->text,
                       "it failed with error %" PRIu64
                       " instead, which tells nothing of this fault",
                       cg_json_word(replay, "code"));
        return;
    }
    cg_text_printf(page->text, cg_json_get(replay, "candidates_tried")
                                   ? "the first candidate faulted again on its own"
                                   : "it faulted again");
    if (cg_json_is(replay, "match", "other-address"))
        cg_text_printf(page->text, cg_json_get(place, "function")
                                       ? " (at another address, which the thread and line are of)"
                                       : " (at another address)");
    else if (cg_json_is(replay, "match", "same-address"))
        cg_text_printf(page->text, " at the same address");
    else if (cg_json_get(place, "address"))
        cg_text_printf(page->text, ", at %#" PRIx64, cg_json_word(place, "address"));
    if (cg_json_get(replay, "depends_on"))
        say_dependence(page, cg_json_get(replay, "depends_on"), cg_first_blamed(event));
    if (cg_json_get(place, "problem") && !cg_json_get(cg_json_get(event, "error"), "assertion")) {
        cg_text_printf(page->text, "; the thread is not known: ");
        cg_page_text(page, place, "problem");
    }
}

static bool goes_without_saying(const cJSON *event)
{
    const cJSON *replay = cg_replay_of(event);
    const cJSON *place = cg_json_get(replay, "place");
    bool is_alike = cg_json_is(replay, "match", "same-address") ||
                    (cg_json_is(replay, "match", "same-error") && !cg_json_get(place, "address"));

    return is_alike && !cg_json_get(replay, "depends_on") &&
           !cg_json_get(replay, "candidates_tried") &&
           (place ? cg_json_get(place, "function") != NULL
                  : cg_json_is_true(cg_cause_part(event, "value"), "confirmed"));
}

void cg_replay_outcome_row(struct cg_page *page, const cJSON *event)
{
    const cJSON *replay = cg_replay_of(event);

    if (!replay || goes_without_saying(event))
        return;
    cg_page_add(page, CG_PROSE, "replay");
    if (cg_json_is(replay, "outcome", "faulted")) {
        /* It may qualify the rows above. */
        page->last->worth = cg_json_is(replay, "match", "other-address") ? CG_VITAL : CG_IMPORTANT;
        say_faulted(page, event);
    } else if (cg_json_is(replay, "outcome", "passed")) {
        page->last->worth = CG_IMPORTANT;
        say_passed(page, replay);
    } else if (cg_json_is(replay, "outcome", "deferred")) {
        cg_text_printf(page->text, "it follows once the program has let go of the GPU");
    } else {
        cg_text_printf(page->text,
                       cg_json_is(replay, "outcome", "skipped") ? "not run: " : "no result: ");
        cg_page_text(page, replay, "problem");
    }
}
