#include "explain/cause/story.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/unwritten.h"

/* Without a bound, ids are taken to be below this. */
#define LARGE_ID (1 << 22)

static bool is_sentinel(int64_t value)
{
    static const int64_t sentinels[] = {-1,        -100,       UINT8_MAX, UINT16_MAX, INT32_MAX,
                                        INT32_MIN, UINT32_MAX, INT64_MAX, INT64_MIN};

    for (size_t i = 0; i < CG_COUNT(sentinels); i++)
        if (value == sentinels[i])
            return true;
    return false;
}

static bool is_ordinary(double number)
{
    return fabs(number) >= 1e-6 && fabs(number) <= 1e12;
}

/* Many integers of ten digits are ordinary floats too, but few are round ones. */
static bool is_round(double number)
{
    char digits[32];

    snprintf(digits, sizeof digits, "%.4g", number);
    return is_ordinary(number) && strtof(digits, NULL) == (float)number;
}

const char *cg_story_of(struct cg_text *sentence, enum cg_element element, uint64_t bits,
                        int64_t bound)
{
    int64_t value = cg_element_integer(element, bits);
    uint32_t low = (uint32_t)bits, high = (uint32_t)(bits >> 32);
    double first = cg_element_number(CG_FLOAT32, low), second = cg_element_number(CG_FLOAT32, high);
    int64_t ids = bound ? bound : LARGE_ID;

    if (cg_is_unwritten(bits, cg_element_size(element))) {
        cg_text_printf(sentence, "it is what cudaguard puts into new buffers, so this memory was "
                                 "never written: initialise it");
        return "unwritten";
    }
    if (cg_element_is_float(element))
        return NULL;
    if (bound && value == bound) {
        cg_text_printf(
            sentence,
            "it is just one too large: do the values count from 1, or is the size one short?");
        return "off-by-one";
    }
    if (is_sentinel(value)) {
        cg_text_printf(sentence, "it is a usual marker for padding or \"ignore\": mask or replace "
                                 "it before this operation");
        return "sentinel";
    }
    for (int width = 8; width <= 16; width += 8) {
        int64_t half = INT64_C(1) << (width - 1);

        if (value < 0 && value >= -half && value + 2 * half < bound && bound < 2 * half) {
            cg_text_printf(sentence,
                           "it is what %ld becomes as an int%d: keep such values in a wider type",
                           value + 2 * half, width);
            return "narrow-type";
        }
    }
    if (high && high < ids && low < ids) {
        cg_text_printf(sentence,
                       "it is two 32-bit values side by side: int32 data is being read as int64");
        return "packed";
    }
    if (high ? is_ordinary(cg_element_number(CG_FLOAT64, bits)) ||
                   (is_ordinary(first) && is_ordinary(second))
             : is_round(first)) {
        cg_text_printf(sentence,
                       "it has the bits of a float: floating-point data is being read as integers");
        return "float-bits";
    }
    return NULL;
}

const char *cg_story_of_all(struct cg_text *sentence, const struct cg_bad_value *found)
{
    enum cg_element element = found->check.operand.element;
    int64_t bound = found->check.bound;
    int64_t largest = bound;

    if (found->check.subject == CG_BAG_OFFSET &&
        cg_element_integer(element, found->offenders->bits) >= 0 &&
        !cg_is_unwritten(found->offenders->bits, cg_element_size(element))) {
        cg_text_printf(sentence, "each offset must be where its bag starts among all the ids: not "
                                 "its length, nor its start within a part of the batch");
        return "bag-order";
    }
    for (int i = 0; i < found->listed; i++)
        largest = CG_MAX(largest, cg_element_integer(element, found->offenders[i].bits));
    if (!bound || largest == bound || cg_element_integer(element, found->offenders->bits) != bound)
        return cg_story_of(sentence, element, found->offenders->bits, bound);
    cg_text_printf(sentence,
                   "the values run on from %ld to %ld%s: the data is too long or too large for "
                   "that size",
                   bound, largest, found->listed == CG_MOST_VALUES ? " or beyond" : "");
    return "run-on";
}

static void tell(cJSON *value, const char *kind, const char *message)
{
    cg_json_set(cg_json_member(value, "story"), "kind", cg_json_string(kind));
    cg_json_set(cg_json_member(value, "story"), "message", cg_json_string(message));
}

static bool is_softmax_of_mask(const cJSON *writer)
{
    const cJSON *kernel = cg_json_get(cg_json_get(writer, "call"), "kernel");
    const cJSON *before = cg_json_first(cg_json_get(writer, "trail"));

    return cg_json_is(writer, "holds", "nan") &&
           strcasestr(cg_json_words(kernel, "name"), "softmax") &&
           cg_json_is(before, "holds", "infinity") && cg_json_is(before, "action", "fill");
}

void cg_story_heed_writer(cJSON *cause)
{
    cJSON *value = cg_json_get(cause, "value");
    const cJSON *story = cg_json_get(value, "story");
    const cJSON *writer = cg_json_get(cause, "writer");
    const cJSON *address = cg_json_get(cause, "address");

    if (cg_json_get(writer, "in_place") &&
        (cg_json_is(story, "kind", "off-by-one") || cg_json_is(story, "kind", "run-on")))
        tell(value, "counter",
             "it is advanced in place, and has run past the end: stop or reset it sooner, or "
             "enlarge what it indexes");
    else if (cg_json_is(value, "subject", "pointer") && cg_json_is(writer, "end", "host") &&
             (cg_json_is(address, "place", "host") || cg_json_is(address, "place", "unmapped")))
        tell(value, "host-pointer",
             "it is a pointer to host memory, or was never set: a copy to the GPU takes along "
             "the pointers in a struct or a table, but not what they point to");
    else if (is_softmax_of_mask(writer))
        tell(value, "masked-row",
             "a softmax is NaN if its whole row is masked with -inf, or any of it with +inf: leave "
             "a finite entry in each row");
}
