#include "render/html_way.h"

#include "explain/code/user_line.h"
#include "explain/describe/argument.h"
#include "explain/describe/buffer_row.h"
#include "explain/describe/event.h"
#include "explain/describe/tensor.h"
#include "explain/program/kernel_line.h"
#include "explain/replay/rows.h"
#include "explain/writer/writer.h"
#include "render/calls.h"

/* The earliest and the latest steps tell the most. */
#define STEPS_AT_EACH_END 4

/* Draws the rows, and empties them. */
static void draw_step(struct cg_html *html, struct cg_page *rows, const char *class)
{
    const cJSON *own = rows->own;

    if (!rows->first)
        return;
    cg_text_printf(html->out, "<li class=\"%s\">", class);
    cg_html_rows(html, rows->first);
    cg_text_printf(html->out, "</li>\n");
    cg_page_free(rows);
    rows->own = own;
}

static void draw_writes(struct cg_html *html, struct cg_page *rows, const cJSON *writer)
{
    const cJSON *trail = cg_json_get(writer, "trail");
    int length = cg_json_length(trail);

    for (int at = length; at >= 0; at--) {
        if (at == length - STEPS_AT_EACH_END && at > STEPS_AT_EACH_END) {
            cg_text_printf(html->out, "<li class=\"more\">%d more steps</li>\n",
                           at - STEPS_AT_EACH_END + 1);
            at = STEPS_AT_EACH_END - 1;
        }

        const cJSON *step = at ? cg_json_at(trail, (uint64_t)at - 1) : writer;
        cg_write_rows(rows, writer, step);
        if (cg_json_text(cg_json_get(step, "tensor"), "name")) {
            cg_page_row(rows, "into");
            cg_page_text(rows, cg_json_get(step, "tensor"), "name");
            cg_page_subscripts(rows, cg_json_get(step, "index"));
        }
        draw_step(html, rows, at == length ? "source" : "between");
    }
}

static void draw_life(struct cg_html *html, struct cg_page *rows, const cJSON *owner)
{
    cg_page_place_briefly(rows, "allocated", owner);
    draw_step(html, rows, "between");
    cg_page_place_briefly(rows, "freed at", cg_json_get(owner, "freed"));
    draw_step(html, rows, "source");
    cg_page_place_briefly(rows, "given to", cg_json_get(owner, "heir"));
    draw_step(html, rows, "between");
}

/* What the fault fell in, or the bad value lay in, if that had been freed. */
static const cJSON *freed_owner(const cJSON *trace, const cJSON *call)
{
    const cJSON *address = cg_cause_part(trace, "address");
    const cJSON *buffers[] = {cg_argument_buffer(address, call),
                              cg_argument_buffer(cg_cause_part(trace, "value"), call)};

    for (size_t i = 0; i < CG_COUNT(buffers); i++)
        if (cg_buffer_is_dangling(buffers[i]))
            return cg_buffer_owner(buffers[i]);
    return cg_json_is(address, "place", "freed") ? cg_json_get(address, "allocation") : NULL;
}

void cg_html_way(struct cg_html *html)
{
    const cJSON *call = cg_first_blamed(html->view->trace);
    const cJSON *writer = cg_cause_part(html->view->trace, "writer");
    const cJSON *freed = freed_owner(html->view->trace, call);
    struct cg_page rows = {.folder = html->page.folder, .own = cg_telling_frame(cg_maker_of(call))};

    if (!call || (!writer && !freed))
        return;
    cg_text_printf(html->out, "<figure class=\"card\"><h3>How it got there <small>earliest "
                              "first</small></h3><ul class=\"way\">\n");
    if (freed)
        draw_life(html, &rows, freed);
    if (writer)
        draw_writes(html, &rows, writer);
    cg_page_row(&rows,
                cg_mark_of(html->view->trace, call) == CG_CULPRIT ? "fault in" : "candidate");
    cg_page_work(&rows, call);
    cg_device_place_rows(&rows, html->view->trace);
    cg_kernel_line_row(&rows, html->view->trace);
    cg_page_place_briefly(&rows, cg_capture_of(call) ? "captured at" : "launched at",
                          cg_maker_of(call));
    draw_step(html, &rows, "end");
    cg_text_printf(html->out, "</ul></figure>\n");
}
