#include "render/text.h"

#include <string.h>

#define LABEL_WIDTH 11
#define BEFORE_QUOTE ":  "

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
    for (const char *space; (space = cg_prose_break(prose)); prose = space + 1)
        cg_text_printf(out, "%.*s\n  %*s ", (int)(space - prose), prose, LABEL_WIDTH, "");
    cg_text_printf(out, "%s", prose);
}

/* The cells that the character which starts here takes on a terminal; 0 within one. */
static int cells_of(const char *at)
{
    unsigned char first = (unsigned char)*at;

    /* Chinese, Japanese, Korean and emoji. The locale, which wcwidth needs, may not be installed.
     */
    if ((first >= 0xe3 && first <= 0xed) || first >= 0xf0)
        return 2;
    return (first & 0xc0) != 0x80;
}

/* A line under a row that quotes source, drawn as in Python's tracebacks. */
static void append_mark(struct cg_text *out, const struct cg_row *row)
{
    int indent = (row->style < CG_LINE ? 2 + LABEL_WIDTH + 1 : 0) + (int)strlen(BEFORE_QUOTE);

    for (const char *at = cg_text_string(&row->text); *at; at++)
        indent += cells_of(at);
    cg_text_printf(out, "\n%*s", indent, "");
    for (size_t i = 0; i < row->mark.end; i++)
        cg_text_append(out,
                       i < row->mark.start                               ? "  "
                       : i >= row->mark.focus && i < row->mark.focus_end ? "^^"
                                                                         : "~~",
                       (size_t)cells_of(row->source.data + i));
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
        cg_text_printf(out, BEFORE_QUOTE "%s", row->source.data);
    if (row->mark.end)
        append_mark(out, row);
    cg_text_printf(out, "%s\n", *colour ? colours->reset : "");
}

void cg_page_as_text(struct cg_text *out, const struct cg_page *page,
                     const struct cg_colours *colours)
{
    for (const struct cg_row *row = page->first; row; row = row->next)
        cg_row_as_text(out, row, colours);
}
