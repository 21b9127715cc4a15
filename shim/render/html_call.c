#include "render/html_call.h"

#include <string.h>

#include "explain/code/user_line.h"
#include "explain/describe/buffer_row.h"
#include "explain/describe/event.h"
#include "render/calls.h"
#include "render/folding.h"
#include "render/text.h"

struct drawing {
    struct cg_html *html;
    double device;
};

static void add_frame(struct cg_html *html, const cJSON *holder, const cJSON *frame)
{
    const char *source = cg_json_text(frame, "source");

    cg_frame_describe(html->page.text, frame, html->page.folder);
    cg_html_flush(html, cg_frame_stands_out(holder, frame) ? "<li class=\"own\">" : "<li>", "");
    if (source && *source) {
        cg_text_printable(html->page.text, source, SIZE_MAX);
        cg_html_flush(html, "<code>", "</code>");
    }
    cg_text_printf(html->out, "</li>\n");
}

static void add_stack(struct cg_html *html, const cJSON *holder, const char *key, const char *title,
                      bool is_open)
{
    const cJSON *frame = cg_json_first(cg_json_get(holder, key));

    if (!frame)
        return;
    cg_text_printf(html->out,
                   "<details class=\"stack\"%s><summary>%s <small>%s</small>"
                   "</summary><ol>\n",
                   is_open ? " open" : "", title,
                   key[0] == 'p'   ? "Python stack"
                   : key[0] == 'c' ? "as torch.compile traced it"
                                   : "native stack");
    while (frame) {
        int folded = html->view->shows_all_frames ? 0 : cg_fold_length(holder, frame);

        if (folded) {
            cg_fold_describe(html->page.text, frame, folded);
            cg_html_flush(html, "<li><details class=\"fold\"><summary>", "</summary><ol>\n");
        }
        for (int i = 0; i < CG_MAX(folded, 1); i++, frame = frame->next)
            add_frame(html, holder, frame);
        cg_text_printf(html->out, folded ? "</ol></details></li>\n" : "");
    }
    cg_text_printf(html->out, "</ol></details>\n");
}

static void add_stacks(struct cg_html *html, const cJSON *holder, const char *title, bool is_open)
{
    add_stack(html, holder, "compiled_from", title, is_open);
    add_stack(html, holder, "python_stack", title,
              is_open && !cg_json_get(holder, "compiled_from"));
    add_stack(html, holder, "native_stack", title, is_open && !cg_user_python_frame(holder));
}

/* The block or allocation is the bar. The part from the pointer to the end is filled. */
static void draw_allocation(struct cg_html *html, const cJSON *buffer)
{
    const cJSON *allocation = cg_buffer_owner(buffer);
    const cJSON *position = cg_json_get(buffer, "block") ? allocation : buffer;
    double size = CG_MAX(cg_json_number(allocation, "size", 0), 1);
    double left = CG_MAX(CG_MIN(cg_json_number(position, "bytes_to_end", 0), size), 0);

    /* A full bar would say no more than the caption. */
    if (left == size && !cg_buffer_is_dangling(buffer))
        return;
    cg_text_printf(html->out, "<div class=\"bar\"><i style=\"left:%.2f%%\"></i></div>",
                   100 * (size - left) / size);
    cg_page_text(&html->page, allocation, "base");
    cg_html_flush(html, "<div class=\"scale\"><span>", "</span>");
    cg_text_size(html->page.text, left);
    cg_text_printf(html->page.text, " from the pointer to the end");
    cg_html_flush(html, "<span>", "</span></div>");
}

static void draw_buffer(const cJSON *buffer, void *context)
{
    const struct drawing *drawing = context;
    struct cg_html *html = drawing->html;
    const cJSON *allocation = cg_buffer_owner(buffer);
    const cJSON *freed = cg_buffer_is_dangling(buffer) ? allocation : NULL;
    struct cg_page caption = {.folder = html->page.folder};

    cg_page_buffer(&caption, buffer, drawing->device);
    cg_text_printf(html->out, "<figure class=\"buffer %s\">",
                   freed                                      ? "freed"
                   : allocation                               ? "live"
                   : cg_json_is(buffer, "memory", "unmapped") ? "wild"
                                                              : "outside");
    cg_html_wrap(html, "<figcaption><b>", caption.first->label, "</b> ");
    cg_html_wrap(html, "", cg_text_string(caption.text), "</figcaption>");
    cg_page_free(&caption);
    if (allocation)
        draw_allocation(html, buffer);
    else if (!cg_json_is(buffer, "memory", "null"))
        cg_text_printf(html->out, "<div class=\"bar\">in no allocation</div>");
    cg_text_printf(html->out, "<div class=\"history\">");
    add_stacks(html, cg_json_get(freed, "freed"), "Freed at", true);
    add_stacks(html, freed, "Allocated at", false);
    cg_text_printf(html->out, "</div></figure>\n");
}

static void add_blamed_call(struct cg_html *html, const cJSON *call, int number)
{
    const cJSON *origin = cg_capture_of(call);
    struct cg_page arguments = {0};
    const char *mark = cg_mark_name(cg_mark_of(html->view->trace, call));

    cg_text_printf(html->out, "<article class=\"card call\"><h3><span class=\"tag %s\">%s</span> ",
                   mark, mark);
    cg_page_work(&html->page, call);
    cg_html_flush(html, "", "</h3>\n");
    cg_call_visit_buffers(call, draw_buffer,
                          &(struct drawing){html, cg_json_number(call, "device", -1)});
    add_stacks(html, cg_forward_of(origin ? origin : call), "Forward operation", number == 1);
    add_stacks(html, origin, "Captured at", number == 1);
    add_stacks(html, call, origin ? "Replayed at" : "Called at", number == 1 && !origin);
    add_stacks(html, cg_json_get(origin ? origin : call, "backward"), "Backward pass started at",
               false);
    cg_call_arguments(&arguments, call);
    cg_page_as_text(html->page.text, &arguments, NULL);
    cg_page_free(&arguments);
    cg_html_flush(html, "<details><summary>Arguments</summary><pre>",
                  "</pre></details></article>\n");
}

void cg_html_blamed_calls(struct cg_html *html)
{
    const cJSON *call = cg_first_blamed(html->view->trace);
    const cJSON *noticed_by = cg_json_get(cg_json_get(html->view->trace, "error"), "noticed_by");

    if (!call && !noticed_by)
        return;
    cg_text_printf(html->out, "<section id=\"blamed\"><h2>Calls in question</h2>\n");
    for (int number = 1; call && number <= CG_MOST_DETAILED_CALLS; call = call->next)
        add_blamed_call(html, call, number++);
    if (noticed_by && cg_mark_of(html->view->trace, noticed_by) == CG_NOTICED)
        add_blamed_call(html, noticed_by, 0);
    cg_text_printf(html->out, "</section>\n");
}
