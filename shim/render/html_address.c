#include "render/html_address.h"

#include <inttypes.h>
#include <stdlib.h>

#include "explain/cause/address.h"
#include "explain/describe/argument.h"
#include "explain/describe/blamed.h"
#include "explain/describe/buffer_row.h"
#include "explain/describe/event.h"
#include "explain/describe/tensor.h"
#include "render/calls.h"

#define MOST_BUFFERS 4

/* A buffer, or without one the fault itself. */
struct range {
    const cJSON *buffer;
    uint64_t start;
    uint64_t end;
    bool is_named; /* by the cause */
};

static uint64_t distance(const struct range *one, const struct range *other)
{
    return one->start >= other->end   ? one->start - other->end
           : other->start >= one->end ? other->start - one->end
                                      : 0;
}

/* A fault's page may start before the buffer that it is in. */
static uint64_t order_of(const struct range *range)
{
    return range->buffer ? range->start : range->end - 1;
}

static int by_address(const void *left, const void *right)
{
    return (order_of(left) > order_of(right)) - (order_of(left) < order_of(right));
}

static struct range range_of(const cJSON *buffer, const cJSON *place)
{
    const cJSON *tensor = cg_json_get(buffer, "tensor");
    uint64_t start = cg_json_word(tensor ? tensor : buffer, "address");
    uint64_t size = tensor ? cg_json_word(tensor, "bytes") : cg_buffer_room(buffer);

    return (struct range){buffer, start, start + size, cg_argument_is(place, buffer)};
}

/* Keeps the buffer that the cause names, and then the nearest. The fault is `ranges[0]`. */
static int gather(struct range ranges[MOST_BUFFERS + 1], const cJSON *call, const cJSON *place)
{
    int count = 1;

    for (; count <= MOST_BUFFERS; count++) {
        struct range best = {0};

        CG_JSON_EACH (buffer, cg_telling_buffers(call)) {
            struct range range = range_of(buffer, place);
            bool is_wanted = range.is_named || cg_buffer_owner(buffer);

            for (int i = 1; i < count; i++)
                is_wanted &= ranges[i].start != range.start;
            if (is_wanted && !best.is_named &&
                (!best.buffer || range.is_named ||
                 distance(&range, ranges) < distance(&best, ranges)))
                best = range;
        }
        if (!best.buffer)
            break;
        ranges[count] = best;
    }
    return count;
}

static void draw_buffer(struct cg_html *html, const struct range *range, const cJSON *call)
{
    const cJSON *tensor = cg_json_get(range->buffer, "tensor");
    const cJSON *owner = cg_buffer_owner(range->buffer);
    bool is_freed = cg_buffer_is_dangling(range->buffer);

    cg_text_printf(html->out, "<li class=\"range%s%s\">", range->is_named ? " named" : "",
                   is_freed || !owner ? " gone" : "");
    cg_page_argument(&html->page, range->buffer, call);
    cg_html_flush(html, "<b>", "</b>");
    if (tensor) {
        cg_page_tensor_type(&html->page, tensor);
        cg_text_printf(html->page.text, ", ");
    }
    if (!owner)
        cg_text_printf(html->page.text, "in no allocation");
    else if (!tensor && !cg_json_get(range->buffer, "block") && cg_is_pool_segment(owner))
        cg_text_printf(html->page.text, "in a pool");
    else
        cg_text_size(html->page.text, (double)(range->end - range->start));
    cg_text_printf(html->page.text, is_freed ? ", freed" : "");
    cg_html_flush(html, "<span>", "</span>");
}

static void draw_fault(struct cg_html *html, const cJSON *error, bool is_page)
{
    cg_text_printf(html->out, "<li class=\"range hit\"><b>%s</b><span>%s</span>",
                   cg_faulting_access(error),
                   is_page ? "somewhere in this page" : "at this address");
}

static void draw_gap(struct cg_html *html, const struct range *before, const struct range *after)
{
    bool is_inside = !after->buffer && after->start < CG_MAX(before->end, before->start + 1);

    if (is_inside)
        cg_text_printf(html->page.text, "inside it");
    else if (distance(before, after))
        cg_text_size(html->page.text, (double)distance(before, after));
    cg_html_flush(html, html->page.text->length ? "<li class=\"gap\">" : "<li class=\"gap none\">",
                  "</li>\n");
}

void cg_html_address_map(struct cg_html *html)
{
    const cJSON *error = cg_json_get(html->view->trace, "error");
    const cJSON *call = cg_first_blamed(html->view->trace);
    const cJSON *place = cg_cause_part(html->view->trace, "address");
    struct range ranges[MOST_BUFFERS + 1] = {{0}};
    uint64_t span;

    if (!place || !cg_fault_range(error, &ranges->start, &span))
        return;
    ranges->end = ranges->start + span;

    int count = gather(ranges, call, place);
    if (count == 1)
        return;
    qsort(ranges, (size_t)count, sizeof *ranges, by_address);
    cg_text_printf(html->out, "<figure class=\"card\"><h3>Where it fell <small>by address, not to "
                              "scale</small></h3><ul class=\"map\">\n");
    for (const struct range *range = ranges; range < ranges + count; range++) {
        if (range > ranges)
            draw_gap(html, range - 1, range);
        if (range->buffer)
            draw_buffer(html, range, call);
        else
            draw_fault(html, error, span > 1);
        cg_text_printf(html->out, "<small>0x%" PRIx64 "</small></li>\n", range->start);
    }
    cg_text_printf(html->out, "</ul></figure>\n");
}
