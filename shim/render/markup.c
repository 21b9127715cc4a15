#include "render/markup.h"

#include <string.h>

void cg_html_wrap(struct cg_html *html, const char *before, const char *text, const char *after)
{
    cg_text_printf(html->out, "%s", before);
    for (; *text; text++)
        if (strchr("&<>\"'", *text))
            cg_text_printf(html->out, "&#%d;", *text);
        else
            cg_text_append(html->out, text, 1);
    cg_text_printf(html->out, "%s", after);
}

void cg_html_flush(struct cg_html *html, const char *before, const char *after)
{
    cg_html_wrap(html, before, cg_text_string(html->page.text), after);
    cg_text_free(html->page.text);
}

/* The line that a row quotes, with its guilty operation marked. */
static void add_source(struct cg_html *html, const struct cg_row *row)
{
    const struct {
        size_t until;
        const char *tag;
    } parts[] = {{row->mark.start, "<u>"},
                 {row->mark.focus, "<mark>"},
                 {row->mark.focus_end, "</mark>"},
                 {row->mark.end, "</u>"}};
    const char *source = cg_text_string(&row->source);
    size_t done = 0;

    cg_text_printf(html->out, "<code>");
    for (size_t i = 0; row->mark.end && i < CG_COUNT(parts); done = parts[i++].until) {
        cg_text_append(html->page.text, source + done, parts[i].until - done);
        cg_html_flush(html, "", parts[i].tag);
    }
    cg_html_wrap(html, "", source + done, "</code>");
}

/* With the rows that continue it. Returns the next. */
static const struct cg_row *add_row(struct cg_html *html, const struct cg_row *row)
{
    const char *class = row->style == CG_KEY ? "key" : row->style > CG_KEY ? "prose" : "plain";
    const char *lead = "";

    cg_html_wrap(html, "<dt>", row->label, "</dt>");
    cg_text_printf(html->out, "<dd class=\"%s\">", class);
    do {
        cg_html_wrap(html, lead, cg_text_string(&row->text), "");
        if (row->source.length)
            add_source(html, row);
        lead = "<br>";
    } while ((row = row->next) && row->style >= CG_PLAIN && !row->label[0]);
    cg_text_printf(html->out, "</dd>\n");
    return row;
}

const struct cg_row *cg_html_rows(struct cg_html *html, const struct cg_row *row)
{
    cg_text_printf(html->out, "<dl>");
    while (row && row->style >= CG_PLAIN)
        row = add_row(html, row);
    cg_text_printf(html->out, "</dl>");
    return row;
}

/* The rows that open a verdict with its cause become sentences. Returns the next. */
static const struct cg_row *add_cause(struct cg_html *html, const struct cg_row *row)
{
    for (; row && (!strcmp(row->label, "why") || !strcmp(row->label, "bad value"));
         row = row->next) {
        const char *text = cg_text_string(&row->text);
        const char *remark = strstr(text, "  (");

        cg_text_append(html->page.text, text, remark ? (size_t)(remark - text) : strlen(text));
        cg_html_flush(html, "<p class=\"cause\">", "");
        cg_html_wrap(html, "<small>", remark ? remark + 1 : "", "</small></p>\n");
    }
    return row;
}

void cg_html_cards(struct cg_html *html, const struct cg_page *page, int level)
{
    static const char *const tones[] = {
        [CG_FAILURE] = "bad", [CG_CAUTION] = "warn", [CG_ALL_CLEAR] = "good", [CG_PLAIN] = "plain"};

    for (const struct cg_row *row = page->first; row; level = CG_MAX(level, 2)) {
        cg_text_printf(html->out, "<article class=\"card %s\">",
                       tones[CG_MIN(row->style, CG_PLAIN)]);
        if (row->style < CG_PLAIN) {
            cg_text_printf(html->out, "<h%d>", level);
            cg_html_wrap(html, "", cg_text_string(&row->text), "");
            cg_text_printf(html->out, "</h%d>", level);
            row = row->next;
        }
        row = cg_html_rows(html, add_cause(html, row));
        cg_text_printf(html->out, "</article>\n");
    }
}
