#include "render/html_history.h"

#include <stdlib.h>
#include <string.h>

#include "explain/code/signature.h"
#include "explain/describe/event.h"
#include "render/calls.h"

#define MOST_STEPS 240
#define MOST_MARKED_STEPS 64
#define LABEL_LIMIT 32
#define STEPS_PER_WIDTH 60
#define MOST_LANES 32
#define ARGUMENTS_LIMIT 200

/* Work in the order of submission. The GPU's own times are not recorded. */
struct timeline {
    const cJSON *steps[MOST_STEPS + MOST_MARKED_STEPS + 1];
    size_t count;
    const cJSON *lanes[MOST_LANES]; /* the first step on each */
    size_t lane_count;
};

static double seq_of(const cJSON *call)
{
    return cg_json_number(call, "seq", 0);
}

static int by_seq(const void *left, const void *right)
{
    double a = seq_of(*(const cJSON *const *)left);
    double b = seq_of(*(const cJSON *const *)right);

    return (a > b) - (a < b);
}

static void add_step(struct timeline *timeline, const cJSON *call)
{
    for (size_t i = 0; i < timeline->count; i++)
        if (seq_of(timeline->steps[i]) == seq_of(call))
            return;
    if (call && timeline->count < CG_COUNT(timeline->steps))
        timeline->steps[timeline->count++] = call;
}

/* Calls on no stream, such as the synchronisation that met the error, share the host's lane. */
static bool is_same_lane(const cJSON *a, const cJSON *b)
{
    const char *stream = cg_json_text(a, "stream");

    if (!stream)
        return !cg_json_text(b, "stream");
    return cg_json_is(b, "stream", stream) &&
           cg_json_number(a, "device", -1) == cg_json_number(b, "device", -1) &&
           (strcmp(stream, "0x2") != 0 ||
            cg_json_number(a, "thread", 0) == cg_json_number(b, "thread", 0));
}

static void add_lane(struct timeline *timeline, const cJSON *call)
{
    for (size_t i = 0; i < timeline->lane_count; i++)
        if (is_same_lane(timeline->lanes[i], call))
            return;
    if (timeline->lane_count < MOST_LANES)
        timeline->lanes[timeline->lane_count++] = call;
}

static void lay_out(struct timeline *timeline, const cJSON *trace)
{
    const cJSON *recent = cg_json_get(trace, "recent_calls");
    int left = 0;

    /* These go first: the history may have forgotten them, and no limit may drop them. */
    CG_JSON_EACH (call, cg_blamed_calls(trace))
        if (timeline->count < MOST_MARKED_STEPS)
            add_step(timeline, call);
    add_step(timeline, cg_json_get(cg_json_get(trace, "error"), "noticed_by"));
    CG_JSON_EACH (call, recent)
        left += cg_json_text(call, "stream") != NULL;
    CG_JSON_EACH (call, recent)
        if (cg_json_text(call, "stream") && left-- <= MOST_STEPS)
            add_step(timeline, call);
    for (size_t i = 0; i < timeline->count; i++)
        add_lane(timeline, timeline->steps[i]);
    qsort(timeline->steps, timeline->count, sizeof *timeline->steps, by_seq);
}

static void append_stream(struct cg_html *html, const cJSON *call)
{
    if (cg_json_is(call, "stream", "0x1"))
        cg_text_printf(html->page.text, "default");
    else if (cg_json_is(call, "stream", "0x2"))
        cg_text_printf(html->page.text, "thread %.0f", cg_json_number(call, "thread", 0));
    else
        cg_page_text(&html->page, call, "stream");
}

static const char *kind_of(const cJSON *call)
{
    const char *api = cg_json_words(call, "api");

    if (cg_json_get(call, "captured"))
        return "captured";
    if (cg_json_get(call, "kernel") || strstr(api, "GraphLaunch"))
        return "kernel";
    return strstr(api, "Memcpy") || strstr(api, "Memset") ? "copy" : "other";
}

static void draw_step(struct cg_html *html, const struct timeline *timeline, size_t index)
{
    const cJSON *call = timeline->steps[index];
    const char *kernel = cg_json_text(cg_json_get(call, "kernel"), "name");
    const char *mark = cg_mark_name(cg_mark_of(html->view->trace, call));

    cg_text_printf(html->out,
                   "<a class=\"step %s %s %s\" style=\"grid-column:%zu\" href=\"#call-%.0f\" ",
                   kind_of(call), mark, index * 2 < timeline->count ? "early" : "late", index + 1,
                   seq_of(call));
    cg_text_printf(html->page.text, "#%.0f ", seq_of(call));
    cg_page_work(&html->page, call);
    cg_page_where(&html->page, " at ", call);
    cg_html_flush(html, "title=\"", "\">");
    if (*mark) {
        cg_text_printf(html->page.text, "%s: ", mark);
        if (kernel)
            cg_signature_short(html->page.text, kernel, LABEL_LIMIT);
        else
            cg_page_outermost(&html->page, call);
        cg_html_flush(html, "<b>", "</b>");
    }
    cg_text_printf(html->out, "</a>\n");
}

static void draw_lane(struct cg_html *html, const struct timeline *timeline, const cJSON *lane)
{
    append_stream(html, lane);
    cg_text_printf(html->page.text, cg_json_get(lane, "stream") ? "" : "host");
    cg_html_flush(html, "<div class=\"lane\"><div class=\"name\">", "");
    if (cg_json_get(lane, "stream") && cg_json_get(lane, "device"))
        cg_text_printf(html->out, "<small>GPU %.0f</small>", cg_json_number(lane, "device", 0));
    cg_text_printf(html->out, "</div><div class=\"track\">\n");
    for (size_t i = 0; i < timeline->count; i++)
        if (is_same_lane(lane, timeline->steps[i]))
            draw_step(html, timeline, i);
    cg_text_printf(html->out, "</div></div>\n");
}

void cg_html_timeline(struct cg_html *html)
{
    struct timeline timeline = {0};

    lay_out(&timeline, html->view->trace);
    if (!timeline.count)
        return;
    cg_text_printf(
        html->out,
        "<section id=\"timeline\"><h2>Streams</h2><div class=\"card\" style=\"--columns:");
    /* Marked steps are wider where they would otherwise be hard to see. */
    for (size_t i = 0; i < timeline.count; i++)
        cg_text_printf(html->out, " %zufr",
                       cg_mark_of(html->view->trace, timeline.steps[i])
                           ? 1 + timeline.count / STEPS_PER_WIDTH
                           : 1);
    cg_text_printf(html->out, "\">\n");
    for (size_t i = 0; i < timeline.lane_count; i++)
        draw_lane(html, &timeline, timeline.lanes[i]);
    cg_text_printf(
        html->out,
        "<p class=\"legend\"><i class=\"kernel\"></i>kernel or graph"
        "<i class=\"copy\"></i>copy or fill<i class=\"captured\"></i>captured"
        "<i class=\"other\"></i>other<span>Calls %.0f to %.0f in the order of "
        "submission, not to scale. Point at one, or click it.</span></p></div></section>\n",
        seq_of(timeline.steps[0]), seq_of(timeline.steps[timeline.count - 1]));
}

static void add_row(struct cg_html *html, const cJSON *call)
{
    const cJSON *process = cg_json_get(html->view->trace, "process");
    const char *mark = cg_mark_name(cg_mark_of(html->view->trace, call));

    cg_text_printf(html->out, "<tr id=\"call-%.0f\" class=\"%s\"><td>%.0f</td><td>", seq_of(call),
                   mark, seq_of(call));
    if (cg_json_get(call, "time_us") && cg_json_get(process, "time_us"))
        cg_text_printf(
            html->out, "%.3f",
            (cg_json_number(call, "time_us", 0) - cg_json_number(process, "time_us", 0)) / 1000);
    append_stream(html, call);
    cg_html_flush(html, "</td><td>", "</td><td>");
    if (*mark)
        cg_text_printf(html->out, "<span class=\"tag %s\">%s</span> ", mark, mark);
    cg_call_inline(&html->page, call, ARGUMENTS_LIMIT);
    cg_html_flush(html, "", "</td>");
    cg_page_where(&html->page, "", call);
    cg_html_flush(html, "<td>", "</td></tr>\n");
}

void cg_html_recent_calls(struct cg_html *html)
{
    const cJSON *calls = cg_json_get(html->view->trace, "recent_calls");
    int left = cg_json_length(calls);
    int shown = CG_MIN(left, html->view->recent_calls);

    if (!shown)
        return;
    cg_text_printf(
        html->out,
        "<section id=\"recent\"><h2>Recent calls</h2><details class=\"card\"><summary>"
        "%d calls <small>oldest first</small></summary><div class=\"scroll\"><table><thead>"
        "<tr><th>#</th><th>ms</th><th>Stream</th><th>Call</th><th>From</th></tr></thead>"
        "<tbody>\n",
        shown);
    CG_JSON_EACH (call, calls)
        if (left-- <= shown)
            add_row(html, call);
    cg_text_printf(html->out, "</tbody></table></div></details></section>\n");
}
