#include "render/html_elements.h"

#include <inttypes.h>

#include "explain/describe/argument.h"
#include "explain/describe/event.h"
#include "explain/describe/tensor.h"
#include "explain/memory/bad_value.h"
#include "render/calls.h"

/* How far the drawing reaches to each side of the first bad element. */
#define ROWS_AROUND 2
#define COLUMNS_AROUND 3
#define MOST_SHOWN (2 * COLUMNS_AROUND + 5)
#define LARGEST_INDEX 1e15
#define SKIPPED (-1)

/* The subscripts that are drawn along one dimension. */
struct axis {
    int64_t shown[MOST_SHOWN];
    int count;
};

/* Counts from the end: the last is 1. Gives 0 if there is none. */
static int64_t from_end(const cJSON *numbers, int place)
{
    const cJSON *number = cg_json_at(numbers, (uint64_t)(cg_json_length(numbers) - place));

    return number && number->valuedouble > 0 ? (int64_t)CG_MIN(number->valuedouble, LARGEST_INDEX)
                                             : 0;
}

/* The first, those around `middle`, and the last. Of an unknown length only `middle` is sure. */
static struct axis axis_around(int64_t middle, int64_t length, int reach)
{
    struct axis axis = {.count = 0};
    int64_t last = length > middle ? length - 1 : middle;
    int64_t from = CG_MAX(CG_MIN(middle - reach, last - 2 * reach), 0);
    int64_t to = CG_MIN(from + 2 * reach, last);

    if (from > 0)
        axis.shown[axis.count++] = 0;
    if (from > 1)
        axis.shown[axis.count++] = from == 2 ? 1 : SKIPPED;
    for (int64_t at = from; at <= to; at++)
        axis.shown[axis.count++] = at;
    if (to < last - 1 || length <= middle)
        axis.shown[axis.count++] = to == last - 2 ? last - 1 : SKIPPED;
    if (to < last)
        axis.shown[axis.count++] = last;
    return axis;
}

/* The item at that row and column, in the same plane as the first. */
static const cJSON *item_at(const cJSON *items, int64_t row, int64_t column)
{
    const cJSON *first = cg_subscripts_of(cg_json_first(items));
    int looked_at = 0;

    for (const cJSON *item = cg_json_first(items); item && looked_at++ < CG_MOST_VALUES;
         item = item->next) {
        const cJSON *own = cg_subscripts_of(item);
        bool is_there = from_end(own, 1) == column && from_end(own, 2) == row;

        for (int place = 3; place <= CG_MIN(cg_json_length(first), CG_MOST_DIMS); place++)
            is_there &= from_end(own, place) == from_end(first, place);
        if (is_there)
            return item;
    }
    return NULL;
}

static void draw_subscript(struct cg_html *html, int64_t subscript)
{
    if (subscript == SKIPPED)
        cg_text_printf(html->out, "<th>&hellip;</th>");
    else
        cg_text_printf(html->out, "<th>%" PRId64 "</th>", subscript);
}

static void draw_cell(struct cg_html *html, const cJSON *value, int64_t row, int64_t column)
{
    const cJSON *items = cg_json_get(value, "items");
    const cJSON *item = item_at(items, row, column);
    const cJSON *number = cg_json_get(item, "value");
    bool is_bad = item || (cg_json_is_true(value, "whole_row") &&
                           row == from_end(cg_subscripts_of(cg_json_first(items)), 2));

    if (number)
        cg_page_element(&html->page, number);
    cg_html_flush(html,
                  row == SKIPPED || column == SKIPPED ? "<td class=\"skipped\">"
                  : is_bad                            ? "<td class=\"hit\">"
                                                      : "<td>",
                  "</td>");
}

static void draw_grid(struct cg_html *html, const cJSON *value)
{
    const cJSON *first = cg_subscripts_of(cg_json_first(cg_json_get(value, "items")));
    const cJSON *shape = cg_json_get(cg_json_get(value, "tensor"), "shape");
    bool has_rows = cg_json_length(first) > 1;
    int64_t width = shape || has_rows || cg_json_is_true(value, "cut")
                        ? from_end(shape, 1)
                        : (int64_t)CG_MIN(cg_json_word(value, "total"), (uint64_t)LARGEST_INDEX);
    struct axis columns = axis_around(from_end(first, 1), width, COLUMNS_AROUND);
    struct axis rows =
        axis_around(from_end(first, 2), has_rows ? from_end(shape, 2) : 1, ROWS_AROUND);

    cg_text_printf(html->out, "<div class=\"scroll\"><table class=\"grid\"><tr>%s",
                   has_rows ? "<th></th>" : "");
    for (int column = 0; column < columns.count; column++)
        draw_subscript(html, columns.shown[column]);
    for (int row = 0; row < rows.count; row++) {
        cg_text_printf(html->out, "</tr>\n<tr>");
        if (has_rows)
            draw_subscript(html, rows.shown[row]);
        for (int column = 0; column < columns.count; column++)
            draw_cell(html, value, rows.shown[row], columns.shown[column]);
    }
    cg_text_printf(html->out, "</tr></table></div>\n");
}

/* "labels[1, :, :]  int64[4, 8, 8]" */
static void add_title(struct cg_html *html, const cJSON *value, const cJSON *call)
{
    const cJSON *tensor = cg_json_get(value, "tensor");
    const cJSON *first = cg_subscripts_of(cg_json_first(cg_json_get(value, "items")));
    const char *name = cg_argument_name(value, call, tensor);
    int dims = CG_MIN(cg_json_length(first), CG_MOST_DIMS);

    cg_page_name(&html->page, name ? name : "");
    for (int place = dims; place > 2; place--)
        cg_text_printf(html->page.text, "%s%" PRId64 ", %s", place == dims ? "[" : "",
                       from_end(first, place), place == 3 ? ":, :]" : "");
    cg_text_printf(html->page.text, html->page.text->length ? ", " : "");
    if (tensor)
        cg_page_tensor_type(&html->page, tensor);
    else
        cg_page_text(&html->page, value, "type");
    cg_text_printf(html->page.text, tensor ? "" : ", in the order of memory");
    cg_html_flush(html, "<h3>The bad value <small>", "</small></h3>\n");
}

void cg_html_bad_elements(struct cg_html *html)
{
    const cJSON *value = cg_cause_part(html->view->trace, "value");
    double count = cg_json_number(value, "count", 0);
    double bound = cg_json_number(value, "bound", 0);

    if (!cg_json_first(cg_json_get(value, "items")))
        return;
    cg_text_printf(html->out, "<figure class=\"card\">");
    add_title(html, value, cg_first_blamed(html->view->trace));
    draw_grid(html, value);
    cg_text_printf(html->out, "<p class=\"legend\">");
    if (count > 1 && !cg_json_is_true(value, "whole_row"))
        cg_text_printf(html->out, "%.0f elements are bad; the first of each value is marked. ",
                       count);
    if (bound > 0)
        cg_text_printf(html->out, "The last valid index is %.0f. ", bound - 1);
    cg_text_printf(html->out, "Other values are not in the trace.</p></figure>\n");
}
