#include "render/html.h"

#include <string.h>

#include "base/embed.h"
#include "base/version.h"
#include "explain/describe/page.h"
#include "reader/tidy.h"
#include "render/html_address.h"
#include "render/html_call.h"
#include "render/html_elements.h"
#include "render/html_history.h"
#include "render/html_way.h"
#include "render/sections.h"
#include "render/text.h"

CG_EMBED(page_template, "shim/render/page.html");
CG_EMBED(page_style, "shim/render/style.css");

static void add_section(struct cg_html *html, const char *id, const char *title,
                        const struct cg_page *page, int level)
{
    if (!page->first)
        return;
    cg_text_printf(html->out, "<section id=\"%s\">", id);
    if (title)
        cg_html_wrap(html, "<h2>", title, "</h2>\n");
    cg_html_cards(html, page, level);
    cg_text_printf(html->out, "</section>\n");
}

static void add_filled(struct cg_html *html, const char *id, const char *title,
                       void (*fill)(struct cg_page *page, const struct cg_view *view))
{
    struct cg_page page = {.folder = html->page.folder};

    fill(&page, html->view);
    add_section(html, id, title, &page, 3);
    cg_page_free(&page);
}

static void add_drawings(struct cg_html *html)
{
    struct cg_text drawings = {0};
    struct cg_html aside = {&drawings, html->view, html->page};

    cg_html_address_map(&aside);
    cg_html_bad_elements(&aside);
    cg_html_way(&aside);
    if (drawings.length)
        cg_text_printf(html->out, "<section id=\"cause\">%s</section>\n", drawings.data);
    cg_text_free(&drawings);
}

static void add_sections(struct cg_html *html)
{
    const struct cg_view *view = html->view;

    add_section(html, "ranks", NULL, &view->overview, 1);
    add_section(html, "verdict", NULL, &view->verdict, view->overview.first ? 2 : 1);
    add_drawings(html);
    cg_html_blamed_calls(html);
    cg_html_timeline(html);
    add_filled(html, "findings", "Findings", cg_section_findings);
    add_filled(html, "errors", "Calls that failed", cg_section_errors);
    cg_html_recent_calls(html);
    add_filled(html, "process", "Process", cg_section_process);
    add_section(html, "others", "Other failures", &view->others, 3);
    if (view->unreadable.first) {
        cg_page_as_text(html->page.text, &view->unreadable, NULL);
        cg_html_flush(html, "<section><h2>Files that could not be read</h2><pre class=\"card\">",
                      "</pre></section>\n");
    }
}

/* Copies the template up to a field, and steps over that. */
static void copy_until(struct cg_text *out, const char **rest, const char *field)
{
    const char *found = strstr(*rest, field);

    cg_text_append(out, *rest, (size_t)(found - *rest));
    *rest = found + strlen(field);
}

void cg_view_as_html(struct cg_text *out, const struct cg_view *view)
{
    struct cg_text gathered = {0};
    struct cg_html html = {out, view, {.text = &gathered, .folder = cg_trace_folder(view->trace)}};
    const char *rest = page_template;

    copy_until(out, &rest, "{{title}}");
    cg_html_wrap(&html, CG_PRODUCT_LABEL " ", cg_text_string(&view->verdict.first->text), "");
    copy_until(out, &rest, "{{style}}");
    cg_text_printf(out, "%s", page_style);
    copy_until(out, &rest, "{{origin}}");
    cg_page_text(&html.page, cg_json_get(view->trace, "process"), "host");
    cg_text_printf(&gathered, " \u00b7 ");
    cg_time_describe(&gathered, cg_trace_time(view->trace));
    cg_html_flush(&html, "", "");
    copy_until(out, &rest, "{{sections}}");
    add_sections(&html);
    copy_until(out, &rest, "{{version}}");
    cg_text_printf(out, CG_VERSION "%s", rest);
}
