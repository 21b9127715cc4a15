#include "explain/writer/inputs.h"

#include <math.h>
#include <stdlib.h>

#include "base/util.h"

/* A pool rounds sizes up to this, and the rest of a block holds whatever was there before. */
#define BLOCK_UNIT 512
#define CHUNK_BYTES (1 << 20)
#define MOST_INPUTS 16

/* What the writers of a buffer say of it. */
struct shape {
    enum cg_element type;
    uint64_t end;
    uint64_t row_length;
    bool starts_here;
};

static void learn(struct shape *shape, const struct cg_access *write, const struct cg_spot *spot)
{
    enum cg_element type = write->type ? write->type : shape->type ? shape->type : spot->type;
    uint64_t extent = write->bytes ? write->bytes : write->count * cg_element_size(type);

    if (!shape->type)
        shape->type = write->type;
    if (!shape->row_length)
        shape->row_length = write->row_length;
    shape->starts_here |= extent && write->address <= spot->start;
    shape->end = CG_MAX(shape->end, write->address + extent);
}

static struct shape written_shape(const struct cg_past *past, const struct cg_spot *spot,
                                  enum cg_element known)
{
    struct shape shape = {.type = known};

    CG_JSON_EACH (use, spot->life.uses) {
        if (cg_past_order(past, use, spot->reader) != CG_BEFORE)
            continue;
        CG_JSON_EACH (given, cg_json_get(use, "buffers")) {
            uint64_t address = cg_json_word(given, "address");

            if (spot->life.is_block ? !cg_life_holds(&spot->life, address) : address != spot->start)
                continue;

            struct cg_access access = cg_access_of(use, given);
            if (access.direction == CG_WRITES)
                learn(&shape, &access, spot);
        }
        /* Without blocks, what was at this address earlier may have been another tensor. */
        if (shape.starts_here && !spot->life.is_block)
            break;
    }
    return shape;
}

static bool is_written_by(const cJSON *use, uint64_t address)
{
    CG_JSON_EACH (given, cg_json_get(use, "buffers"))
        if (cg_json_word(given, "address") == address &&
            cg_access_of(use, given).direction == CG_WRITES)
            return true;
    return false;
}

bool cg_input_open(struct cg_past *past, const cJSON *use, const struct cg_access *access,
                   enum cg_element type, struct cg_input *input)
{
    struct cg_spot *spot = &input->spot;

    *input = (struct cg_input){
        .spot = {.reader = use, .start = access->address, .address = access->address, .type = type},
        .is_in_place = is_written_by(use, access->address)};
    if (!cg_past_life(past, access->address, use, &spot->life))
        return false;

    struct shape shape = written_shape(past, spot, access->type);
    if (shape.type && !access->bytes)
        spot->type = shape.type;

    uint64_t room = spot->life.base + spot->life.size - spot->start;
    uint64_t bytes = cg_access_extent(access, spot->type);
    if (!bytes && shape.starts_here && shape.end > spot->start)
        bytes = shape.end - spot->start;
    input->is_count_known =
        bytes || (!spot->life.is_block && !spot->life.is_pool && spot->start == spot->life.base);
    if (!input->is_count_known)
        bytes = CG_MAX(spot->life.is_block ? room - CG_MIN(room, BLOCK_UNIT) : 0,
                       cg_element_size(spot->type));
    input->count =
        spot->type ? (bytes ? CG_MIN(bytes, room) : room) / cg_element_size(spot->type) : 0;
    input->has_gaps = access->count && access->count < input->count;
    input->row_length = access->row_length ? access->row_length : shape.row_length;
    return true;
}

/* What later work has done to these bytes: absent if nothing. */
static enum cg_finding later_change(const struct cg_past *past, const struct cg_spot *spot,
                                    uint64_t low, uint64_t high)
{
    enum cg_finding worst = spot->life.is_shared || !spot->life.is_complete ? CG_UNSURE : CG_ABSENT;

    CG_JSON_EACH (use, spot->life.uses) {
        enum cg_order order = cg_past_order(past, use, spot->reader);

        if (order != CG_AFTER && order != CG_UNORDERED)
            continue;
        if (cg_json_get(use, "opaque"))
            worst = CG_UNSURE;
        CG_JSON_EACH (given, cg_json_get(use, "buffers")) {
            uint64_t address = cg_json_word(given, "address");

            if (address >= high ||
                (!cg_life_holds(&spot->life, address) && !cg_json_get(given, "end")))
                continue;

            struct cg_access access = cg_access_of(use, given);
            uint64_t extent = cg_access_extent(&access, spot->type);
            if (extent ? address + extent <= low : !spot->life.is_block && address < spot->start)
                continue;
            if (access.direction == CG_WRITES)
                return CG_OVERWRITTEN;
            if (access.direction == CG_UNTOLD)
                worst = CG_UNSURE;
        }
    }
    return worst;
}

struct scan {
    struct cg_past *past;
    const struct cg_spot *spot;
    struct cg_wanted wanted;
    uint64_t matches;
    bool counts_all;
    struct cg_spot *found;
};

static bool is_wanted(struct cg_wanted wanted, double number)
{
    if (wanted.test)
        return wanted.test(number);
    return number == wanted.number || (isnan(number) && isnan(wanted.number));
}

static bool scan_range(struct scan *scan, uint64_t low, uint64_t high)
{
    enum cg_element type = scan->spot->type;
    unsigned size = cg_element_size(type);
    unsigned char *bytes = malloc(CHUNK_BYTES);
    bool is_read = true;

    for (uint64_t at = low; is_read && at < high && (scan->counts_all || !scan->matches);
         at += CHUNK_BYTES) {
        size_t length = CG_MIN(high - at, CHUNK_BYTES);

        is_read = cg_process_read(scan->past->process, at, bytes, length);
        for (size_t i = 0; is_read && i < length; i += size) {
            uint64_t bits = cg_element_load(type, bytes + i);

            if (is_wanted(scan->wanted, cg_element_number(type, bits)) && !scan->matches++) {
                *scan->found = *scan->spot;
                scan->found->address = at + i;
                scan->found->bits = bits;
            }
        }
    }
    free(bytes);
    return is_read;
}

enum cg_finding cg_input_search(struct cg_past *past, const struct cg_input *input, uint64_t first,
                                uint64_t count, struct cg_wanted wanted, struct cg_spot *found,
                                uint64_t *matches)
{
    const struct cg_spot *spot = &input->spot;
    unsigned size = cg_element_size(spot->type);
    uint64_t low = spot->start + first * size;
    uint64_t high = CG_MIN(low + count * size, spot->life.base + spot->life.size);
    struct scan scan = {past, spot, wanted, 0, matches != NULL, found};

    if (low >= high)
        return CG_UNSURE;

    enum cg_finding change =
        input->is_in_place ? CG_OVERWRITTEN : later_change(past, spot, low, high);
    if (change == CG_OVERWRITTEN || cg_past_is_reused(past, &spot->life, low))
        return CG_OVERWRITTEN;
    if (!scan_range(&scan, low, high))
        return CG_UNREADABLE;
    if (matches)
        *matches = scan.matches;
    if (cg_past_is_reused(past, &spot->life, scan.matches ? found->address : high - 1))
        return CG_OVERWRITTEN;
    return scan.matches ? CG_FOUND : change;
}

static enum cg_finding search_one(struct cg_past *past, const struct cg_input *input,
                                  const struct cg_access *read, uint64_t index,
                                  struct cg_wanted wanted, struct cg_spot *found)
{
    uint64_t run = read->row_length ? read->row_length : 1;

    if (read->is_contiguous)
        return cg_input_search(past, input, index - index % run, run, wanted, found, NULL);

    enum cg_finding finding = cg_input_search(past, input, 0, input->count, wanted, found, NULL);
    return finding == CG_ABSENT && !input->is_count_known ? CG_UNSURE : finding;
}

struct candidate {
    struct cg_access read;
    struct cg_input input;
};

static int smallest_first(const void *left, const void *right)
{
    uint64_t a = ((const struct candidate *)left)->input.count;
    uint64_t b = ((const struct candidate *)right)->input.count;

    return (a > b) - (a < b);
}

enum cg_finding cg_inputs_search(struct cg_past *past, const cJSON *use,
                                 const struct cg_access *output, const struct cg_spot *result,
                                 double number, struct cg_spot *found)
{
    struct cg_wanted wanted = {.number = number};
    uint64_t index = (result->address - output->address) / cg_element_size(result->type);
    struct candidate candidates[MOST_INPUTS];
    enum cg_finding worst = output->may_add && !output->is_first ? CG_UNSURE : CG_ABSENT;
    size_t count = 0;

    CG_JSON_EACH (given, cg_json_get(use, "buffers")) {
        struct cg_access read = cg_access_of(use, given);

        if (read.direction == CG_UNUSED || read.direction == CG_WRITES || read.is_index ||
            read.pair != output->pair || (read.address == output->address && output->is_first))
            continue;
        read.is_contiguous &= output->is_contiguous;
        if (count < MOST_INPUTS &&
            cg_input_open(past, use, &read, result->type, &candidates[count].input))
            candidates[count++].read = read;
        else
            worst = CG_UNSURE;
    }
    /* Reading has a deadline, and activations are smaller than weights. */
    qsort(candidates, count, sizeof *candidates, smallest_first);
    for (size_t i = 0; i < count; i++) {
        const struct candidate *one = &candidates[i];

        if (!isfinite(number) && one->input.spot.type && !cg_element_is_float(one->input.spot.type))
            continue;

        enum cg_finding finding = search_one(past, &one->input, &one->read, index, wanted, found);
        /* What may be no input at all can spoil a clean result, but is not followed. */
        if (one->read.direction != CG_READS && finding != CG_ABSENT)
            finding = CG_UNSURE;
        if (finding == CG_FOUND)
            return CG_FOUND;
        worst = CG_MAX(worst, finding);
    }
    return worst;
}
