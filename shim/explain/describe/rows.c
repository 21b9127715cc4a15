#include "explain/describe/rows.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SOURCE_LIMIT 120

void cg_page_add(struct cg_page *page, enum cg_style style, const char *label)
{
    struct cg_row *row = calloc(1, sizeof *row);

    row->style = style;
    snprintf(row->label, sizeof row->label, "%s", label);
    *(page->last ? &page->last->next : &page->first) = row;
    page->last = row;
    page->text = &row->text;
}

void cg_page_row(struct cg_page *page, const char *label)
{
    cg_page_add(page, CG_PLAIN, label);
}

void cg_page_line(struct cg_page *page, int indent)
{
    cg_page_add(page, CG_LINE, "");
    cg_text_printf(page->text, "%*s", indent, "");
}

void cg_page_prose(struct cg_page *page, const char *label, const char *prose)
{
    if (!*prose)
        return;
    cg_page_add(page, CG_PROSE, label);
    cg_text_printable(page->text, prose, SIZE_MAX);
}

const char *cg_prose_break(const char *prose)
{
    if (strnlen(prose, CG_PROSE_WIDTH + 1) <= CG_PROSE_WIDTH)
        return NULL;

    const char *space = memrchr(prose, ' ', CG_PROSE_WIDTH);
    return space ? space : strchr(prose, ' ');
}

static bool starts_character(const char *at)
{
    return (*at & 0xc0) != 0x80;
}

/* The row's quote may have been cut short, and a trace from elsewhere may hold any numbers. */
static void set_mark(struct cg_row *row, const char *source, const cJSON *place)
{
    const char *quote = cg_text_string(&row->source);
    struct cg_mark_in_line mark =
        cg_mark_operation(source, cg_json_word(place, "start"), cg_json_word(place, "end"));

    mark.end = CG_MIN(mark.end, row->source.length);
    if (strncmp(source, quote, mark.focus_end) == 0 && starts_character(quote + mark.start) &&
        starts_character(quote + mark.end))
        row->mark = mark;
}

void cg_page_quote(struct cg_page *page, const cJSON *frame)
{
    page->last->frame = frame;
    cg_text_printable(&page->last->source, cg_json_words(frame, "source"), SOURCE_LIMIT);
    set_mark(page->last, cg_json_words(frame, "source"), cg_json_get(frame, "mark"));
}

static void free_row(struct cg_row *row)
{
    cg_text_free(&row->text);
    cg_text_free(&row->source);
    free(row);
}

void cg_page_drop_after(struct cg_page *page, struct cg_row *before)
{
    struct cg_row *row = before->next;

    before->next = row->next;
    if (page->last == row) {
        page->last = before;
        page->text = &before->text;
    }
    free_row(row);
}

void cg_page_free(struct cg_page *page)
{
    for (struct cg_row *row = page->first, *next; row; row = next) {
        next = row->next;
        free_row(row);
    }
    *page = (struct cg_page){.folder = page->folder};
}

void cg_page_save(const struct cg_page *page, struct cg_text *lines)
{
    for (const struct cg_row *row = page->first; row; row = row->next) {
        cJSON *json = cg_json_object();

        cg_json_set(json, "style", cg_json_unsigned(row->style));
        cg_json_set(json, "label", cg_json_string(row->label));
        cg_json_set(json, "text", cg_json_string(cg_text_string(&row->text)));
        cg_json_set(json, "source", cg_json_string(cg_text_string(&row->source)));
        if (row->mark.end) {
            cg_json_set(cg_json_member(json, "mark"), "start", cg_json_unsigned(row->mark.start));
            cg_json_set(cg_json_member(json, "mark"), "end", cg_json_unsigned(row->mark.end));
        }

        char *line = cg_json_print(json, false);
        cg_text_printf(lines, "%s\n", line);
        cg_json_free_text(line);
        cg_json_delete(json);
    }
}

void cg_page_load(struct cg_page *page, char *lines)
{
    for (cJSON *json; lines && (json = cg_json_parse(strsep(&lines, "\n"), NULL));) {
        cg_page_add(page, CG_MIN(cg_json_word(json, "style"), CG_LINE),
                    cg_json_words(json, "label"));
        cg_text_printable(page->text, cg_json_words(json, "text"), SIZE_MAX);
        cg_text_printable(&page->last->source, cg_json_words(json, "source"), SIZE_MAX);
        set_mark(page->last, cg_json_words(json, "source"), cg_json_get(json, "mark"));
        cg_json_delete(json);
    }
}
