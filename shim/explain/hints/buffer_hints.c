#include "explain/hints/buffer_hints.h"

#include <stdlib.h>
#include <string.h>

#include "explain/describe/blamed.h"
#include "explain/describe/buffer_row.h"
#include "explain/describe/page.h"
#include "explain/describe/tensor.h"

#define INT32_REACH 2147483648.0
#define WIDEST_ELEMENT 8
#define WIDEST_ACCESS 16
/* The driver maps memory in such pieces, so an allocation that ends elsewhere has more behind. */
#define GRANULE (2 << 20)
/* A pointer is near an end if the launch's threads could reach it with one access each. */
#define LEAST_NEARNESS (64 << 10)
#define MOST_NEARNESS (1 << 20)
/* The widest alignment of fenced buffers. */
#define MOST_SLACK 512
#define MOST_LISTED 4
#define LEAST_GRID_ELEMENTS 1024

static uint64_t address_of(const cJSON *buffer)
{
    return cg_json_word(buffer, "address");
}

static double room_in(const cJSON *buffer_or_block)
{
    return cg_json_number(buffer_or_block, "bytes_to_end", 0);
}

static bool is_live(const cJSON *buffer)
{
    return cg_json_get(buffer, "allocation") && !cg_json_is(buffer, "memory", "freed");
}

static bool is_fenced(const cJSON *buffer)
{
    return is_live(buffer) && cg_json_is_true(cg_json_get(buffer, "allocation"), "fenced");
}

/* NULL if one of them explains the fault better than a hint could. */
static const cJSON *sound_buffers(const cJSON *call)
{
    CG_JSON_EACH (buffer, cg_telling_buffers(call))
        if (cg_buffer_is_stray(buffer))
            return NULL;
    return cg_telling_buffers(call);
}

/* 0 unless the kernel's signature gives it. */
static int element_size(const cJSON *call, const cJSON *buffer)
{
    return (int)cg_element_size(cg_buffer_element(call, buffer));
}

static void append_name(struct cg_text *message, const cJSON *buffer)
{
    struct cg_page page = {.text = message};
    const char *field = cg_json_text(buffer, "field_offset");
    const char *name = cg_json_text(buffer, "parameter")
                           ? cg_json_text(buffer, "parameter")
                           : cg_json_text(cg_json_get(buffer, "tensor"), "name");

    if (name) {
        cg_page_name(&page, name);
        return;
    }
    if (field)
        cg_text_printf(message, "the pointer at byte %lu of ", strtoul(field, NULL, 16));
    cg_text_printf(message, "argument ");
    cg_page_text(&page, buffer, "argument");
}

/* Inside an allocation that may be a pool, nothing says how far the buffer goes. */
static double known_extent(const cJSON *buffer)
{
    if (cg_json_get(buffer, "block"))
        return room_in(cg_json_get(buffer, "block"));
    if (cg_is_preallocated_pool(cg_json_get(buffer, "allocation")))
        return 0;
    return is_live(buffer) && cg_json_is(buffer, "offset", "0x0") ? room_in(buffer) : 0;
}

const char *cg_hint_at_32_bits(struct cg_text *message, const cJSON *call)
{
    const cJSON *largest = NULL;

    CG_JSON_EACH (buffer, sound_buffers(call))
        if (known_extent(buffer) > CG_MAX(known_extent(largest), INT32_REACH))
            largest = buffer;
    if (!largest)
        return NULL;

    double bytes = known_extent(largest);
    int element = element_size(call, largest);
    int widest = 1;
    while (widest < WIDEST_ELEMENT && bytes > 2 * widest * INT32_REACH)
        widest *= 2;
    append_name(message, largest);
    cg_text_printf(message, cg_json_get(largest, "block") ||
                                    !cg_is_pool_segment(cg_json_get(largest, "allocation"))
                                ? " spans "
                                : " may span ");
    cg_text_size(message, bytes);
    cg_text_printf(message, ", beyond signed 32-bit offsets counted in bytes");
    if (element > widest)
        cg_text_printf(message, ", though not in its %d-byte elements", element);
    else if (element > 1)
        cg_text_printf(message, " or in its %d-byte elements", element);
    else if (!element && widest > 1)
        cg_text_printf(message, " or in elements of up to %d bytes", widest);
    cg_text_printf(message, "; widen indices to 64 bits before multiplying by a stride");
    return "offset-32-bit";
}

static double thread_count(const cJSON *call)
{
    return cg_launch_volume(call, "grid") * cg_launch_volume(call, "block");
}

/* Grids are often sized by rows or tiles, but hardly ever by the elements of the largest buffer. */
const char *cg_hint_at_grid(struct cg_text *message, const cJSON *call)
{
    const cJSON *largest = NULL;
    double blocks = cg_launch_volume(call, "grid");

    CG_JSON_EACH (buffer, sound_buffers(call))
        if (!largest || cg_buffer_room(buffer) > cg_buffer_room(largest))
            largest = buffer;

    const cJSON *tensor = cg_json_get(largest, "tensor");
    double bytes = tensor ? cg_json_number(tensor, "bytes", 0) : known_extent(largest);
    double elements = element_size(call, largest) ? bytes / element_size(call, largest) : 0;
    if (elements < LEAST_GRID_ELEMENTS || blocks < elements)
        return NULL;
    cg_text_printf(message, "the grid has %.0f blocks, though the largest buffer, ", blocks);
    append_name(message, largest);
    cg_text_printf(message, ", has %.0f elements; should it count rows or tiles instead?",
                   elements);
    return "large-grid";
}

/* The mapped bytes behind a buffer. */
static double slack_of(const cJSON *buffer)
{
    return (double)(-(address_of(buffer) + (uint64_t)room_in(buffer)) % GRANULE);
}

/* A count far above a buffer's length more likely belongs to another buffer. */
static bool just_reaches_fence(double count, const cJSON *call, const cJSON *buffer)
{
    double bytes = is_fenced(buffer) ? count * element_size(call, buffer) : 0;

    return bytes > room_in(buffer) + slack_of(buffer) && bytes <= 2 * room_in(buffer);
}

static const cJSON *count_reaching_fence(const cJSON *call, const cJSON *buffer)
{
    CG_JSON_EACH (param, cg_json_get(cg_json_get(call, "kernel"), "params")) {
        const char *type = cg_json_words(param, "type");

        if ((strstr(type, "int") || strstr(type, "long")) && !strpbrk(type, "*<") &&
            just_reaches_fence(cg_json_number(param, "value", 0), call, buffer))
            return param;
    }
    return NULL;
}

/* A fenced buffer's length is exact. Grids are rounded up, so an argument's count says more. */
static bool describe_shortfall(struct cg_text *message, const cJSON *call, const cJSON *buffers)
{
    const cJSON *found = NULL, *count = NULL;

    CG_JSON_EACH (buffer, buffers) {
        count = count_reaching_fence(call, buffer);
        if (count || (!found && just_reaches_fence(thread_count(call), call, buffer)))
            found = buffer;
        if (count)
            break;
    }
    if (!found)
        return false;
    append_name(message, found);
    cg_text_printf(message, " has %.0f elements, while ",
                   room_in(found) / element_size(call, found));
    if (cg_json_text(count, "name"))
        cg_text_printf(message, "%.80s is %.0f", cg_json_text(count, "name"),
                       cg_json_number(count, "value", 0));
    else if (count)
        cg_text_printf(message, "argument %.0f is %.0f", cg_json_number(count, "index", 0),
                       cg_json_number(count, "value", 0));
    else
        cg_text_printf(message, "the launch has %.0f threads", thread_count(call));
    cg_text_printf(message, "; check that size, and the kernel's bounds check");
    return true;
}

static bool is_near_end(const cJSON *call, const cJSON *buffer)
{
    double nearness =
        CG_MIN(CG_MAX(thread_count(call) * WIDEST_ACCESS, LEAST_NEARNESS), MOST_NEARNESS);

    if (is_fenced(buffer))
        return slack_of(buffer) < MOST_SLACK;
    return is_live(buffer) && slack_of(buffer) == 0 && room_in(buffer) <= nearness;
}

static void list_others(struct cg_text *message, const cJSON *buffers, const cJSON *nearest)
{
    int listed = 1;

    CG_JSON_EACH (buffer, buffers) {
        if (!is_live(buffer) || address_of(buffer) == address_of(nearest) ||
            cg_json_get(buffer, "field_offset") || listed == MOST_LISTED)
            continue;
        cg_text_printf(message, listed++ == 1 ? " (" : ", ");
        append_name(message, buffer);
        cg_text_printf(message, ": ");
        cg_text_size(message, room_in(buffer));
    }
    cg_text_printf(message, listed > 1 ? " from its own end)" : "");
}

const char *cg_hint_at_end(struct cg_text *message, const cJSON *call)
{
    const cJSON *buffers = sound_buffers(call);
    const cJSON *nearest = NULL;

    if (describe_shortfall(message, call, buffers))
        return "near-end";
    CG_JSON_EACH (buffer, buffers)
        if (is_near_end(call, buffer) && (!nearest || room_in(buffer) < room_in(nearest)))
            nearest = buffer;
    if (!nearest)
        return NULL;
    /* Which of several fences was hit is unknown: the shortest buffer is no likelier. */
    if (is_fenced(nearest)) {
        cg_text_printf(message,
                       "fenced buffers end just before unmapped memory, so a small "
                       "overrun faults; compare their sizes with the counts and the masks");
        return "near-end";
    }
    append_name(message, nearest);
    cg_text_printf(message, " is only ");
    cg_text_size(message, room_in(nearest));
    cg_text_printf(message, " from where its mapping ends");
    list_others(message, buffers, nearest);
    cg_text_printf(message,
                   "; a whole tile or vector that runs past the last element faults there");
    return "near-end";
}

static uint64_t alignment_of(const cJSON *buffer)
{
    uint64_t bits = address_of(buffer) | WIDEST_ACCESS;

    return bits & -bits;
}

const char *cg_hint_at_alignment(struct cg_text *message, const cJSON *call)
{
    const cJSON *least = NULL;

    CG_JSON_EACH (buffer, sound_buffers(call))
        if (is_live(buffer) && (!least || alignment_of(buffer) < alignment_of(least)))
            least = buffer;
    if (!least)
        return NULL;
    if (alignment_of(least) == WIDEST_ACCESS) {
        cg_text_printf(message,
                       "every buffer among the arguments is aligned to %d bytes, so look at the "
                       "strides and offsets that the kernel adds, and at shared memory",
                       WIDEST_ACCESS);
        return "misaligned";
    }
    append_name(message, least);
    cg_text_printf(message, " is aligned to only %lu byte%s, and a vector access needs up to %d",
                   alignment_of(least), alignment_of(least) > 1 ? "s" : "", WIDEST_ACCESS);
    return "misaligned";
}
