#include "explain/out_of_memory.h"

#include <stdlib.h>
#include <string.h>

#include "explain/code/sources.h"
#include "explain/code/symbols.h"
#include "explain/code/user_line.h"
#include "explain/describe/page.h"
#include "reader/tidy.h"

#define MOST_LINES 5

struct line {
    struct cg_text place;
    const cJSON *frame;
    double size;
};

static int largest_first(const void *one, const void *other)
{
    const struct line *a = one;
    const struct line *b = other;

    return (a->size < b->size) - (a->size > b->size);
}

/* Stacks that differ only inside libraries are one line to the user. */
static void add_holders(struct cg_page *page, const cJSON *holders)
{
    struct line *lines = calloc((size_t)cg_json_length(holders) + 1, sizeof *lines);
    size_t count = 0;

    CG_JSON_EACH (holder, holders) {
        struct line line = {0};
        size_t at = 0;

        line.frame =
            cg_page_where(&(struct cg_page){&line.place, .folder = page->folder}, " from ", holder);
        while (at < count &&
               strcmp(cg_text_string(&lines[at].place), cg_text_string(&line.place)) != 0)
            at++;
        if (at == count)
            lines[count++] = line;
        else
            cg_text_free(&line.place);
        lines[at].size += cg_json_number(holder, "size", 0);
    }
    qsort(lines, count, sizeof *lines, largest_first);
    for (size_t i = 0; i < count; i++) {
        if (i < MOST_LINES) {
            cg_page_row(page, i ? "" : "held by");
            cg_text_size(page->text, lines[i].size);
            cg_text_printf(page->text, "%s", cg_text_string(&lines[i].place));
            cg_page_quote(page, lines[i].frame);
        }
        cg_text_free(&lines[i].place);
    }
    free(lines);
}

static double size_asked(const cJSON *args)
{
    return (double)cg_json_word(args, "bytesize") + (double)cg_json_word(args, "size") +
           (double)cg_json_word(args, "WidthInBytes") * (double)cg_json_word(args, "Height");
}

static void quote(cJSON *holder, void *facts)
{
    cg_source_attach((cJSON *)cg_telling_frame(holder), cg_trace_folder(facts));
    cg_source_attach((cJSON *)cg_inner_frame(cg_telling_holder(holder)), cg_trace_folder(facts));
}

void cg_out_of_memory_rows(struct cg_page *page, cJSON *facts)
{
    const cJSON *call = cg_json_get(facts, "call");
    double size = size_asked(cg_json_get(call, "args"));
    double device = cg_json_number(facts, "device", -1);

    cg_symbols_resolve(facts, NULL);
    cg_visit_stack_holders(facts, quote, facts);
    page->folder = cg_trace_folder(facts);
    cg_page_add(page, CG_FAILURE, CG_PRODUCT_LABEL);
    cg_text_printf(page->text, "out of %smemory (CUDA error 2)",
                   cg_json_get(facts, "is_host") ? "pinned host " : "");
    if (device >= 0)
        cg_text_printf(page->text, " on GPU %.0f", device);
    cg_page_row(page, size ? "asked for" : "failed in");
    if (size) {
        cg_text_size(page->text, size);
        cg_text_printf(page->text, " by ");
    }
    cg_page_outermost(page, call);
    cg_page_place_briefly(page, "called at", call);
    cg_page_row(page, "allocated");
    cg_text_size(page->text, cg_json_number(facts, "allocated", 0));
    cg_text_printf(page->text, " by this process, a framework's cache included");
    add_holders(page, cg_json_get(facts, "holders"));
    page->folder = NULL;
}
