/* What the parts of the HTML page share. The page has no script: it needs none, and forbids any. */
#ifndef CG_RENDER_HTML_H
#define CG_RENDER_HTML_H

#include "explain/page.h"
#include "render/view.h"

/* Where cg_page_row puts a row's label and its text. */
#define CG_LABEL_COLUMN 2
#define CG_TEXT_COLUMN 14

/* Markup goes to `out`. What comes from a trace goes to `page`, and from there only by escaping. */
struct cg_html {
    struct cg_text *out;
    const struct cg_view *view;
    struct cg_page page;
};

extern const char cg_html_style[];

void cg_html_escape(struct cg_html *html, const char *text, size_t length);

/* Writes `before`, what `page` has gathered, escaped, and `after`; empties `page`. */
void cg_html_flush(struct cg_html *html, const char *before, const char *after);

void cg_html_timeline(struct cg_html *html);
void cg_html_recent_calls(struct cg_html *html);
void cg_html_buffers(struct cg_html *html, const cJSON *call);
void cg_html_stacks(struct cg_html *html, const cJSON *holder, const char *title, bool is_open);

#endif
