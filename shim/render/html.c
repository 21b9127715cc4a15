#include "render/html.h"

#include <string.h>

#include "base/version.h"
#include "explain/user_line.h"
#include "reader/tidy.h"
#include "render/calls.h"
#include "render/sections.h"

#define PREFIX "cudaguard: "

void cg_html_escape(struct cg_html *html, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (strchr("&<>\"'", text[i]))
            cg_text_printf(html->out, "&#%d;", text[i]);
        else
            cg_text_append(html->out, text + i, 1);
}

void cg_html_flush(struct cg_html *html, const char *before, const char *after)
{
    cg_text_printf(html->out, "%s", before);
    cg_html_escape(html, html->page.text->data, html->page.text->length);
    cg_text_printf(html->out, "%s", after);
    cg_text_free(html->page.text);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *without_prefix(const char *line)
{
    return starts_with(line, PREFIX) ? line + strlen(PREFIX) : line;
}

static bool is_one_of(const char *label, const char *const *names)
{
    while (*names && !starts_with(label, *names))
        names++;
    return *names != NULL;
}

static const char *class_of(const char *label)
{
    static const char *const keys[] = {"launched at", "captured at", "called at", "caused by",
                                       "stuck",       "first",       "unordered", NULL};
    static const char *const prose[] = {"meaning", "note",      "order",      "limit",   "problem",
                                        "finding", "libraries", "other jobs", "warning", NULL};

    return is_one_of(label, keys) ? "key" : is_one_of(label, prose) ? "prose" : "plain";
}

/* Shows the quoted source, which follows ":  ", on a line of its own. */
static void append_row_text(struct cg_html *html, const char *label, const char *end)
{
    static const char *const places[] = {"launched at", "captured at", "replayed at", "called at",
                                         "allocated",   "freed at",    NULL};
    const char *text = label + CG_TEXT_COLUMN - CG_LABEL_COLUMN;
    const char *quote =
        is_one_of(label, places) ? memmem(text, (size_t)(end - text), ":  ", 3) : NULL;

    cg_html_escape(html, text, (size_t)((quote ? quote : end) - text));
    if (quote) {
        cg_text_printf(html->out, "<code>");
        cg_html_escape(html, quote + 3, (size_t)(end - quote - 3));
        cg_text_printf(html->out, "</code>");
    }
}

static void open_card(struct cg_html *html, const char *line, const char *end, int level)
{
    const char *title = without_prefix(line);
    const char *tone = line[0] == ' '                    ? "plain"
                       : starts_with(title, "no ")       ? "good"
                       : starts_with(title, "warning")   ? "warn"
                       : starts_with(title, "possible ") ? "warn"
                                                         : "bad";

    cg_text_printf(html->out, "<article class=\"card %s\">", tone);
    if (line[0] != ' ') {
        cg_text_printf(html->out, "<h%d>", level);
        cg_html_escape(html, title, (size_t)(end - title));
        cg_text_printf(html->out, "</h%d>", level);
    }
    cg_text_printf(html->out, "<dl>");
}

/* Turns text that is laid out like verdicts into cards, so that both say the same. */
static void add_cards(struct cg_html *html, const struct cg_text *text, int level)
{
    const char *class = NULL;

    for (const char *line = cg_text_string(text), *end; *line; line = end + (*end != '\0')) {
        const char *label = line + CG_LABEL_COLUMN;

        end = strchrnul(line, '\n');
        if (line == text->data || line[0] != ' ') {
            cg_text_printf(html->out, "%s%s", class ? "</dd>" : "",
                           line == text->data ? "" : "</dl></article>\n");
            open_card(html, line, end, line == text->data ? level : CG_MAX(level, 2));
            class = NULL;
        }
        if (line[0] != ' ' || end - line < CG_TEXT_COLUMN)
            continue;
        if (class && label[0] == ' ') {
            cg_text_printf(html->out, strcmp(class, "prose") == 0 ? " " : "<br>");
        } else {
            cg_text_printf(html->out, "%s<dt>", class ? "</dd>\n" : "");
            cg_html_escape(html, label, CG_TEXT_COLUMN - CG_LABEL_COLUMN);
            class = class_of(label);
            cg_text_printf(html->out, "</dt><dd class=\"%s\">", class);
        }
        append_row_text(html, label, end);
    }
    if (text->length)
        cg_text_printf(html->out, "%s</dl></article>\n", class ? "</dd>" : "");
}

static void add_section(struct cg_html *html, const char *id, const char *title,
                        const struct cg_text *text)
{
    if (!text->length)
        return;
    cg_text_printf(html->out, "<section id=\"%s\"><h2>%s</h2>\n", id, title);
    add_cards(html, text, 3);
    cg_text_printf(html->out, "</section>\n");
}

static void add_written(struct cg_html *html, const char *id, const char *title,
                        void (*write)(struct cg_text *text, const struct cg_view *view))
{
    struct cg_text text = {0};

    write(&text, html->view);
    add_section(html, id, title, &text);
    cg_text_free(&text);
}

static void add_blamed_call(struct cg_html *html, const cJSON *call, int number)
{
    const cJSON *origin = cg_capture_of(call);
    const char *mark = cg_mark_name(cg_mark_of(html->view->trace, call));

    cg_text_printf(html->out, "<article class=\"card call\"><h3><span class=\"tag %s\">%s</span> ",
                   mark, mark);
    cg_page_work(&html->page, call);
    cg_html_flush(html, "", "</h3>\n");
    cg_html_buffers(html, call);
    cg_html_stacks(html, cg_forward_of(origin ? origin : call), "Forward operation", number == 1);
    cg_html_stacks(html, origin, "Captured at", number == 1);
    cg_html_stacks(html, call, origin ? "Replayed at" : "Called at", number == 1 && !origin);
    cg_html_stacks(html, cg_json_get(origin ? origin : call, "backward"),
                   "Backward pass started at", false);
    cg_call_arguments(&html->page, call);
    cg_html_flush(html, "<details><summary>Arguments</summary><pre>",
                  "</pre></details></article>\n");
}

static void add_blamed_calls(struct cg_html *html)
{
    const cJSON *call = cg_json_first(cg_blamed_calls(html->view->trace));
    const cJSON *noticer = cg_json_get(cg_json_get(html->view->trace, "error"), "noticed_by");

    if (!call && !noticer)
        return;
    cg_text_printf(html->out, "<section id=\"blamed\"><h2>Calls in question</h2>\n");
    for (int number = 1; call && number <= CG_MOST_DETAILED_CALLS; call = call->next)
        add_blamed_call(html, call, number++);
    if (noticer && cg_mark_of(html->view->trace, noticer) == CG_NOTICED)
        add_blamed_call(html, noticer, 0);
    cg_text_printf(html->out, "</section>\n");
}

static void add_head(struct cg_html *html)
{
    const char *title = cg_text_string(&html->view->verdict);

    cg_text_printf(html->out,
                   "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                   "<meta http-equiv=\"Content-Security-Policy\" "
                   "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                   "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                   "<title>");
    cg_html_escape(html, title, strcspn(title, "\n"));
    cg_text_printf(html->out, "</title>\n<style>\n%s</style></head>\n", cg_html_style);
}

void cg_view_as_html(struct cg_text *out, const struct cg_view *view)
{
    const cJSON *process = cg_json_get(view->trace, "process");
    struct cg_text gathered = {0};
    struct cg_html html = {out, view, CG_VIEW_PAGE(&gathered, view)};

    add_head(&html);
    cg_page_text(&html.page, process, "host");
    cg_text_printf(&gathered, " \u00b7 ");
    cg_time_describe(&gathered, cg_trace_time(view->trace));
    cg_html_flush(&html, "<body><main><header><b>cudaguard</b><span>", "</span></header>\n");
    if (view->overview.length) {
        cg_text_printf(out, "<section id=\"ranks\">");
        add_cards(&html, &view->overview, 1);
        cg_text_printf(out, "</section>\n");
    }
    cg_text_printf(out, "<section id=\"verdict\">");
    add_cards(&html, &view->verdict, view->overview.length ? 2 : 1);
    cg_text_printf(out, "</section>\n");
    cg_html_timeline(&html);
    add_blamed_calls(&html);
    add_written(&html, "findings", "Findings", cg_section_findings);
    add_written(&html, "errors", "Calls that failed", cg_section_errors);
    cg_html_recent_calls(&html);
    add_written(&html, "process", "Process", cg_section_process);
    add_section(&html, "others", "Other failures", &view->others);
    if (view->unreadable.length) {
        cg_text_printf(&gathered, "%s", view->unreadable.data);
        cg_html_flush(&html, "<section><h2>Files that could not be read</h2><pre class=\"card\">",
                      "</pre></section>\n");
    }
    cg_text_printf(out,
                   "<footer>Made by cudaguard " CG_VERSION ". Home folders and user names are "
                   "hidden, and no tensor contents were recorded.</footer></main></body></html>\n");
}
