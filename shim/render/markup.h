/* What the parts of the HTML page share. The page has no script: it needs none, and forbids any. */
#ifndef CG_RENDER_MARKUP_H
#define CG_RENDER_MARKUP_H

#include "render/view.h"

/* Markup goes to `out`. What comes from a trace goes to `page`, and from there only by escaping. */
struct cg_html {
    struct cg_text *out;
    const struct cg_view *view;
    struct cg_page page;
};

/* Writes `before`, the text escaped, and `after`. */
void cg_html_wrap(struct cg_html *html, const char *before, const char *text, const char *after);

/* The same for what `page` has gathered, which is then emptied. */
void cg_html_flush(struct cg_html *html, const char *before, const char *after);

/* The rows up to the next heading, which is returned. */
const struct cg_row *cg_html_rows(struct cg_html *html, const struct cg_row *row);

/* A card for each heading with its rows. The first heading is of this level. */
void cg_html_cards(struct cg_html *html, const struct cg_page *page, int level);

#endif
