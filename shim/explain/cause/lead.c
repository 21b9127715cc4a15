#include "explain/cause/lead.h"

#include <math.h>
#include <stdlib.h>

#include "base/util.h"
#include "explain/code/signature.h"
#include "explain/code/user_line.h"
#include "explain/describe/blamed.h"
#include "explain/describe/buffer_row.h"
#include "explain/memory/window.h"

#define LARGEST_CHANCE 0.03
#define CONVINCING_CHANCE 1e-4
#define MOST_BUFFERS 64
#define MOST_STRIDES 64
#define MOST_BYTES (16 << 20)
/* Inside a pool whose tensors are not told apart, what lies further on is another's. */
#define MOST_POOL_BYTES (64 << 10)
/* A tile may start so many rows before or after the row that an index names. */
#define TILE_ROWS 256
/* Addresses are compared in this many bits, since the GPU drops the upper ones. */
#define ADDRESS_BITS 48
#define HUGE_BITS 28
#define FEW_VALUES 64
#define LARGEST_TABLE_OFFSET (64 << 20)

struct search {
    uint64_t start;
    uint64_t span;
    const cJSON *call;
    struct cg_process *process;
    int buffer_count;
    struct buffer {
        const cJSON *json;
        uint64_t address;
        uint64_t room;
        enum cg_element element;
    } buffers[MOST_BUFFERS]; /* the smallest first, as indices tend to be */
    int stride_count;
    uint64_t strides[MOST_STRIDES]; /* 1, and the scalar arguments */
    struct cg_lead best;
    double best_fit; /* the part of its chance that is due to its step and its miss */
};

static uint64_t magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

static int64_t difference(uint64_t to, uint64_t from)
{
    return (int64_t)((to - from) << (64 - ADDRESS_BITS)) >> (64 - ADDRESS_BITS);
}

static int class_of(enum cg_element element, uint64_t bits)
{
    int64_t value = cg_element_integer(element, bits);

    return (value < 0) * 64 + 63 - __builtin_clzll(magnitude(value) | 1);
}

static bool is_huge(const struct cg_lead *lead)
{
    return class_of(lead->element, lead->bits) % 64 >= HUGE_BITS;
}

/* Any huge index would fault, so among a buffer's huge ones the rarer is no likelier. */
static bool are_peers(const struct cg_lead *one, const struct cg_lead *other)
{
    return one->source == other->source && one->element == other->element && other->base &&
           is_huge(one) && is_huge(other);
}

/* About how many steps are as plausible as this one. */
static double rivals_of(const struct search *search, const struct buffer *base, uint64_t step)
{
    unsigned size = cg_element_size(base->element);

    for (int i = 0; i < search->stride_count; i++)
        for (unsigned tried = 1; tried <= 8; tried *= 2)
            if (step == search->strides[i] * tried && (!size || size == 1 || tried == size))
                return 2;
    return step & (step - 1) ? (double)step : 4;
}

/*
 * `lead` has all but its chance, which starts as the number of values that are as large. Its
 * `offset` is one of so many `tries`.
 */
static void consider(struct search *search, const struct buffer *base, struct cg_lead lead,
                     uint64_t offset, double tries)
{
    int64_t distance = difference(search->start, base->address);
    int64_t rest = difference(search->start, base->address + offset);
    uint64_t miss = rest > 0 ? (uint64_t)rest : magnitude(CG_MIN(rest + (int64_t)search->span, 0));

    bool is_inside = !miss || (rest > 0 && miss < base->room);

    if (!lead.step || lead.step > base->room ||
        lead.step % CG_MAX(cg_element_size(base->element), 1) || offset < base->room ||
        (!is_inside && miss > TILE_ROWS * lead.step))
        return;
    /* Kernels mostly add to a row's start, and no more than the buffer has. */
    double fit = tries * search->buffer_count * rivals_of(search, base, lead.step) *
                 (double)((is_inside ? 1 : 8) * miss + 2 * search->span) /
                 (double)(magnitude(distance) + 1);
    const struct cg_lead *best = &search->best;
    lead.chance *= fit;
    lead.base = base->json;

    /* The page may fit several small neighbours. The largest, which comes last, has most rows to
     * name. */
    double leeway =
        lead.source == best->source && lead.address == best->address && lead.base != best->base
            ? 1.01
            : 1;
    if (are_peers(&lead, best) ? lead.chance < LARGEST_CHANCE && fit < search->best_fit * leeway
                               : lead.chance < best->chance * leeway) {
        search->best = lead;
        search->best_fit = fit;
    }
}

/* Products that lose bits say nothing by their size, so each likely stride is tried. */
static void consider_overflows(struct search *search, const struct buffer *base,
                               struct cg_lead lead, int64_t value)
{
    for (int i = 0; i < search->stride_count + 31; i++) {
        uint64_t stride = i < search->stride_count ? search->strides[i]
                                                   : UINT64_C(2) << (i - search->stride_count);
        uint64_t product = (uint64_t)value * stride;

        /* The scalar may itself be the stride, and the other factor a block's number. */
        if (lead.is_scalar && i >= search->stride_count &&
            (double)stride < cg_launch_volume(search->call, "grid"))
            continue;
        for (unsigned size = 1; size <= 8; size *= 2) {
            if (base->element > CG_INT8 && size != cg_element_size(base->element))
                continue;
            lead.step = stride * size;
            lead.wrapped = value == (int32_t)value && (int64_t)product != (int32_t)product;
            if (lead.wrapped)
                consider(search, base, lead, (uint64_t)(int32_t)product * size, FEW_VALUES);
            lead.wrapped = false;
            if ((double)magnitude(value) * (double)lead.step >
                (double)(UINT64_C(1) << (ADDRESS_BITS - 1)))
                consider(search, base, lead, product * size, FEW_VALUES);
        }
    }
}

static void consider_value(struct search *search, struct cg_lead lead, bool is_rare)
{
    int64_t value = cg_element_integer(lead.element, lead.bits);

    for (struct buffer *base = search->buffers;
         value && base < search->buffers + search->buffer_count; base++) {
        int64_t step = difference(search->start, base->address) / value;

        if (base->json == lead.source)
            continue;
        for (lead.step = (uint64_t)CG_MAX(step, 1); step >= 0 && lead.step <= (uint64_t)step + 1;
             lead.step++)
            consider(search, base, lead, (uint64_t)value * lead.step, 1);
        /* With a small value the page leaves many steps open. */
        for (int i = 0; is_rare && i < 4 * search->stride_count; i++) {
            lead.step = search->strides[i / 4] << i % 4;
            consider(search, base, lead, (uint64_t)value * lead.step, 1);
        }
        if (is_rare)
            consider_overflows(search, base, lead, value);
    }
}

/* The last of a table's pointers that lies at or just before the fault. */
static void consider_pointer(struct search *search, struct cg_lead lead)
{
    uint64_t miss = search->start + search->span - 1 - lead.bits;

    lead.chance = (double)CG_MAX(miss, search->span) / (double)(UINT64_C(1) << 36);
    if (lead.element == CG_INT64 && lead.bits >> 32 && miss < LARGEST_TABLE_OFFSET &&
        lead.chance < search->best.chance)
        search->best = lead;
}

/*
 * Among many values of its size, one will fit by luck, as in float data that is read as integers.
 * So the first pass counts them.
 */
static void search_buffer(struct search *search, const struct buffer *source,
                          enum cg_element element)
{
    bool is_in_pool = !cg_json_get(source->json, "block") &&
                      cg_is_pool_segment(cg_json_get(source->json, "allocation"));
    struct cg_window window = {
        .process = search->process,
        .end = source->address + CG_MIN(source->room, is_in_pool ? MOST_POOL_BYTES : MOST_BYTES)};
    struct cg_lead lead = {.source = source->json, .element = element};
    double counts[128] = {0};

    for (int i = 0; i < search->buffer_count; i++)
        if (is_in_pool && search->buffers[i].address > source->address)
            window.end = CG_MIN(window.end, search->buffers[i].address);
    for (int pass = 0; pass < 2; pass++) {
        uint64_t previous = 0;
        bool all_fit_32_bits = true;

        for (lead.address = source->address;
             cg_process_has_time(search->process) &&
             cg_window_load(&window, lead.address, element, &lead.bits);
             lead.address += cg_element_size(element), previous = lead.bits) {
            double *count = &counts[class_of(element, lead.bits)];

            all_fit_32_bits &= (int64_t)lead.bits == (int32_t)lead.bits;
            *count += !pass && lead.bits != previous;
            if (!pass || lead.bits == previous)
                continue;
            /* An untyped buffer is read both ways. It has 64-bit elements if all so far look so. */
            lead.chance = *count * (element == CG_INT64 && all_fit_32_bits ? 0.5
                                    : element == CG_INT64                  ? 1.5
                                                                           : 1);
            consider_pointer(search, lead);
            /* A buffer that is full of huge numbers hardly holds indices. */
            lead.chance *= is_huge(&lead) ? *count : 1;
            if (*count <= FEW_VALUES * FEW_VALUES)
                consider_value(search, lead, *count <= FEW_VALUES);
        }
    }
    free(window.bytes);
}

static const cJSON *scalars_of(const cJSON *call)
{
    const cJSON *library = cg_library_call(call);

    return library && !cg_capture_of(call) ? cg_json_get(library, "args")
                                           : cg_json_get(cg_json_get(call, "kernel"), "params");
}

/* A kernel's parameter or a library's argument. 0 if it is no integer. */
static int64_t integer_of(const cJSON *scalar)
{
    const char *type = cg_json_text(scalar, "type");
    enum cg_element element = cg_element_of_type(type);

    if (scalar->string)
        return scalar->type & cJSON_Number && fabs(scalar->valuedouble) < 0x1p62
                   ? (int64_t)scalar->valuedouble
                   : 0;
    if (cg_json_number(scalar, "size", 0) < 4 ||
        (type && (cg_signature_is_pointer(type) || element < CG_INT32 || element > CG_INT64)))
        return 0;
    return (int64_t)cg_json_word(scalar, "value");
}

static bool is_pointer(const struct search *search, int64_t value)
{
    for (int i = 0; i < search->buffer_count; i++)
        if (search->buffers[i].address == (uint64_t)value)
            return true;
    return false;
}

/* The more there are, the likelier that one fits by luck. */
static void consider_scalars(struct search *search)
{
    const cJSON *scalars[MOST_STRIDES];
    int count = 0;

    CG_JSON_EACH (scalar, scalars_of(search->call))
        if (count < MOST_STRIDES && integer_of(scalar) && !is_pointer(search, integer_of(scalar)))
            scalars[count++] = scalar;
    for (int i = 0; i < count; i++)
        consider_value(search,
                       (struct cg_lead){.source = scalars[i],
                                        .is_scalar = true,
                                        .bits = (uint64_t)integer_of(scalars[i]),
                                        .element = CG_INT64,
                                        .chance = count},
                       true);
}

/* The one scalar that, as a count of a typed buffer's elements, gets from its end to the fault. */
static void consider_counts(struct search *search)
{
    const struct buffer *base = NULL;
    int fitting = 0;

    for (const struct buffer *buffer = search->buffers;
         buffer < search->buffers + search->buffer_count; buffer++)
        if (buffer->address < search->start && (!base || buffer->address > base->address))
            base = buffer;
    if (!base || base->element <= CG_INT8 ||
        search->start - base->address > base->room + LARGEST_TABLE_OFFSET)
        return;

    struct cg_lead lead = {.base = base->json,
                           .is_scalar = true,
                           .is_count = true,
                           .step = cg_element_size(base->element),
                           .element = CG_INT64,
                           .chance = LARGEST_CHANCE};
    CG_JSON_EACH (scalar, scalars_of(search->call)) {
        int64_t value = integer_of(scalar);

        if (value > (int64_t)((search->start - base->address) / lead.step) &&
            !is_pointer(search, value)) {
            lead.source = scalar;
            lead.bits = (uint64_t)value;
            fitting++;
        }
    }
    if (fitting == 1)
        search->best = lead;
}

static int smallest_first(const void *left, const void *right)
{
    const struct buffer *a = left;
    const struct buffer *b = right;

    return (a->room > b->room) - (a->room < b->room);
}

static void list_arguments(struct search *search)
{
    CG_JSON_EACH (json, cg_telling_buffers(search->call))
        if (cg_json_get(json, "allocation") && search->buffer_count < MOST_BUFFERS)
            search->buffers[search->buffer_count++] =
                (struct buffer){json, cg_json_word(json, "address"), cg_buffer_room(json),
                                cg_buffer_element(search->call, json)};
    qsort(search->buffers, (size_t)search->buffer_count, sizeof *search->buffers, smallest_first);
    search->strides[search->stride_count++] = 1;
    CG_JSON_EACH (scalar, scalars_of(search->call))
        if (integer_of(scalar) > 1 && integer_of(scalar) <= INT32_MAX &&
            search->stride_count < MOST_STRIDES)
            search->strides[search->stride_count++] = (uint64_t)integer_of(scalar);
}

bool cg_lead_find(struct cg_lead *lead, uint64_t start, uint64_t span, const cJSON *call,
                  struct cg_process *process)
{
    struct search search = {.start = start,
                            .span = span,
                            .call = call,
                            .process = process,
                            .best.chance = LARGEST_CHANCE};

    list_arguments(&search);
    consider_scalars(&search);
    for (const struct buffer *source = search.buffers;
         source < search.buffers + search.buffer_count && search.best.chance > CONVINCING_CHANCE;
         source++)
        for (enum cg_element element = CG_INT64; element >= CG_INT32; element--)
            if ((source->element == element || source->element <= CG_INT8) &&
                source->address % cg_element_size(element) == 0 &&
                !cg_json_is(source->json, "memory", "freed"))
                search_buffer(&search, source, element);
    if (!search.best.source)
        consider_counts(&search);
    *lead = search.best;
    return lead->source;
}
