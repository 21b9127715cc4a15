#include "explain/describe/page.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "explain/code/kernel_name.h"
#include "explain/code/signature.h"
#include "explain/code/user_line.h"

#define KERNEL_LIMIT 120
#define WORD_LIMIT 200
#define MOST_ALTERNATIVES 3
#define OWN_LABEL "your code"

/* The places where the blamed work was asked for. */
static bool is_key(const char *label)
{
    static const char *const labels[] = {"launched at", "captured at", "called at"};

    return CG_CONTAINS_ANY(label, labels);
}

void cg_page_frame_notes(struct cg_page *page, const cJSON *frame)
{
    const cJSON *alternative = cg_json_first(cg_json_get(frame, "alternatives"));
    const char *lead = " (";

    if (cg_json_text(frame, "operation")) {
        cg_text_printf(page->text, "%scompiled ", lead);
        cg_page_text(page, frame, "operation");
        lead = "; ";
    }
    if (cg_json_is_true(frame, "inferred") && !alternative) {
        cg_text_printf(page->text, "%sinferred", lead);
        lead = "; ";
    }
    for (int i = 0; alternative && i < MOST_ALTERNATIVES; i++, alternative = alternative->next) {
        cg_text_printf(page->text, "%sor ", lead);
        if (cg_json_is(alternative, "file", cg_json_words(frame, "file")))
            cg_text_printf(page->text, "line %.0f", cg_json_number(alternative, "line", 0));
        else
            cg_frame_describe_briefly(page->text, alternative, page->folder);
        lead = ", ";
    }
    cg_text_printf(page->text, *lead == ' ' ? "" : ")");
}

static void add_frame(struct cg_page *page, const char *label, const cJSON *frame)
{
    cg_page_add(page, is_key(label) ? CG_KEY : CG_PLAIN, label);
    cg_frame_describe_briefly(page->text, frame, page->folder);
    cg_page_frame_notes(page, frame);
    cg_page_quote(page, frame);
}

/* Whether a row under the last heading has given this as the user's line. */
static bool is_given(const struct cg_page *page, const cJSON *own)
{
    bool is_found = false;

    for (const struct cg_row *row = page->first; row; row = row->next)
        is_found =
            row->style >= CG_PLAIN &&
            (is_found || (!strcmp(row->label, OWN_LABEL) && cg_frames_share_line(row->frame, own)));
    return is_found;
}

/* `node` is the backward node that did the work, or NULL. */
static void add_places(struct cg_page *page, const char *label, const cJSON *holder,
                       const char *node)
{
    const cJSON *inner = cg_inner_frame(holder);
    const cJSON *own = cg_user_frame(holder);

    if (!inner)
        return;
    add_frame(page, label, inner);
    if (node) {
        cg_text_printf(page->text, ", by ");
        cg_signature_short(page->text, strcmp(node, "PyNode") ? node : "a Python Function",
                           KERNEL_LIMIT);
    }
    if (!cg_json_get(inner, "file"))
        cg_text_printf(page->text, " (build with -g to see the line)");
    if (own != inner && !is_given(page, own))
        add_frame(page, OWN_LABEL, own);
}

static void add_own_places(struct cg_page *page, const char *label, const cJSON *holder)
{
    const char *node = cg_json_text(cg_json_get(holder, "backward"), "node");
    const char *function = node ? node : cg_json_text(cg_backward_frame(holder), "function");

    if (!function || cg_user_python_frame(holder)) {
        add_places(page, label, holder, node);
        return;
    }
    cg_page_row(page, label);
    cg_signature_short(page->text, function, KERNEL_LIMIT);
    cg_text_printf(page->text, ", in the backward pass, which has no Python line");
}

void cg_page_place(struct cg_page *page, const char *label, const cJSON *holder)
{
    const cJSON *backward = cg_json_get(holder, "backward");

    add_places(page, "backward of", cg_forward_of(holder), NULL);
    if (cg_user_python_frame(backward) && !cg_backward_has_own_line(holder)) {
        add_places(page, label, backward, cg_json_text(backward, "node"));
        return;
    }
    add_own_places(page, label, holder);
    add_places(page, "called from", backward, NULL);
}

void cg_page_place_briefly(struct cg_page *page, const char *label, const cJSON *holder)
{
    const cJSON *telling = cg_telling_holder(holder);

    if (cg_is_told_by_forward(holder))
        add_places(page, "backward of", telling, NULL);
    else if (telling != holder)
        add_places(page, label, telling, cg_json_text(telling, "node"));
    else
        add_own_places(page, label, holder);
}

const cJSON *cg_page_where(struct cg_page *page, const char *lead, const cJSON *holder)
{
    const cJSON *inner = cg_inner_frame(cg_telling_holder(holder));
    const cJSON *own = cg_telling_frame(holder);

    if (!inner)
        return NULL;
    cg_text_printf(page->text, "%s%s", lead,
                   cg_is_told_by_forward(holder) || cg_json_get(holder, "in_backward")
                       ? "the backward of "
                       : "");
    cg_frame_describe_briefly(page->text, inner, page->folder);
    if (own == inner || cg_frames_share_line(own, page->own))
        return inner;
    cg_text_printf(page->text, ", called from ");
    cg_frame_describe_briefly(page->text, own, page->folder);
    return own;
}

static void append_item(struct cg_page *page, const cJSON *item)
{
    if (item && item->valuestring)
        cg_text_printable(page->text, item->valuestring, WORD_LIMIT);
    else if (item)
        cg_text_printf(page->text, "%.0f", item->valuedouble);
}

void cg_page_text(struct cg_page *page, const cJSON *object, const char *key)
{
    append_item(page, cg_json_get(object, key));
}

void cg_page_count(struct cg_page *page, const cJSON *item)
{
    if (cg_json_number(item, "count", 0) > 1)
        cg_text_printf(page->text, " (%.0f times)", cg_json_number(item, "count", 0));
}

void cg_page_outermost(struct cg_page *page, const cJSON *call)
{
    const cJSON *outermost = cg_json_first(cg_json_get(call, "inside"));

    append_item(page, outermost ? outermost : cg_json_get(call, "api"));
}

const char *cg_an_access(const cJSON *object, const char *key)
{
    return cg_json_is(object, key, "read")     ? "a read"
           : cg_json_is(object, key, "write")  ? "a write"
           : cg_json_is(object, key, "atomic") ? "an atomic operation"
                                               : "an access";
}

const char *cg_faulting_access(const cJSON *error)
{
    const cJSON *access = cg_json_get(error, "access");

    return access ? cg_an_access(access, "kind")
                  : cg_an_access(cg_json_get(error, "exception"), "operation");
}

void cg_page_tuple(struct cg_page *page, const cJSON *numbers)
{
    CG_JSON_EACH (number, numbers)
        cg_text_printf(page->text, "%s%.0f%s", number == numbers->child ? "(" : ",",
                       number->valuedouble, number->next ? "" : ")");
}

void cg_page_work(struct cg_page *page, const cJSON *call)
{
    const cJSON *kernel = cg_json_get(call, "kernel");
    const char *name = cg_json_text(kernel, "name");

    if (!kernel) {
        if (cg_json_get(call, "node_type")) {
            cg_page_text(page, call, "node_type");
            cg_text_printf(page->text, " in ");
        }
        cg_page_outermost(page, call);
        return;
    }
    cg_text_printf(page->text, "kernel ");
    cg_kernel_name_short(page->text, name ? name : "(unnamed)");
    if (cg_json_get(kernel, "grid") && !(name && cg_kernel_is_librarys(name))) {
        cg_text_printf(page->text, "<<<");
        cg_page_tuple(page, cg_json_get(kernel, "grid"));
        cg_text_printf(page->text, ",");
        cg_page_tuple(page, cg_json_get(kernel, "block"));
        cg_text_printf(page->text, ">>>");
    }
}
