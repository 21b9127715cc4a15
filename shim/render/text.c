#include "render/text.h"

#include <string.h>

#define LABEL_WIDTH 11

static const char *colour_of(enum cg_style style, const struct cg_colours *colours)
{
    switch (style) {
    case CG_FAILURE:
    case CG_MARKED_LINE:
        return colours->red;
    case CG_CAUTION:
        return colours->yellow;
    case CG_ALL_CLEAR:
        return colours->green;
    case CG_KEY:
        return colours->bold;
    case CG_FOLDED_LINE:
        return colours->dim;
    default:
        return "";
    }
}

static void append_wrapped(struct cg_text *out, const char *prose)
{
    while (strlen(prose) > CG_PROSE_WIDTH) {
        const char *space = memrchr(prose, ' ', CG_PROSE_WIDTH);

        if (!space && !(space = strchr(prose, ' ')))
            break;
        cg_text_printf(out, "%.*s\n  %*s ", (int)(space - prose), prose, LABEL_WIDTH, "");
        prose = space + 1;
    }
    cg_text_printf(out, "%s", prose);
}

void cg_row_as_text(struct cg_text *out, const struct cg_row *row, const struct cg_colours *colours)
{
    const char *colour = colours ? colour_of(row->style, colours) : "";

    cg_text_printf(out, "%s", colour);
    if (row->style >= CG_PLAIN && row->style < CG_LINE)
        cg_text_printf(out, "  %-*s ", LABEL_WIDTH, row->label);
    else if (row->label[0])
        cg_text_printf(out, "%s ", row->label);
    if (row->style == CG_PROSE)
        append_wrapped(out, cg_text_string(&row->text));
    else
        cg_text_printf(out, "%s", cg_text_string(&row->text));
    if (row->source.length)
        cg_text_printf(out, ":  %s", row->source.data);
    cg_text_printf(out, "%s\n", *colour ? colours->reset : "");
}

void cg_page_as_text(struct cg_text *out, const struct cg_page *page,
                     const struct cg_colours *colours)
{
    for (const struct cg_row *row = page->first; row; row = row->next)
        cg_row_as_text(out, row, colours);
}
