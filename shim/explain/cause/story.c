#include "explain/cause/story.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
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

static __attribute__((format(printf, 3, 4))) void tell(cJSON *value, const char *kind,
                                                       const char *format, ...)
{
    struct cg_text message = {0};
    va_list arguments;

    va_start(arguments, format);
    cg_text_vprintf(&message, format, arguments);
    va_end(arguments);
    cg_json_set(cg_json_member(value, "story"), "kind", cg_json_string(kind));
    cg_json_set(cg_json_member(value, "story"), "message", cg_json_string(message.data));
    cg_text_free(&message);
}

/* The bits of a signed type in which a valid value would have become this one, or 0. */
static int narrow_width(int64_t value, int64_t bound)
{
    for (int width = 8; width <= 16; width += 8) {
        int64_t half = INT64_C(1) << (width - 1);

        if (value < 0 && value >= -half && value + 2 * half < bound && bound < 2 * half)
            return width;
    }
    return 0;
}

static void tell_of_integer(cJSON *json, int64_t value, uint64_t bits, int64_t bound)
{
    uint32_t low = (uint32_t)bits, high = (uint32_t)(bits >> 32);
    double first = cg_element_number(CG_FLOAT32, low), second = cg_element_number(CG_FLOAT32, high);
    int64_t ids = bound ? bound : LARGE_ID;
    int width = narrow_width(value, bound);

    if (bound && value == bound)
        tell(json, "off-by-one",
             "it is just one too large: do the values count from 1, or is the size one short?");
    else if (is_sentinel(value))
        tell(json, "sentinel",
             "it is a usual marker for padding or \"ignore\": mask or replace it before this "
             "operation");
    else if (width)
        tell(json, "narrow-type",
             "it is what %ld becomes as an int%d: keep such values in a wider type",
             value + (INT64_C(1) << width), width);
    else if (high && high < ids && low < ids)
        tell(json, "packed",
             "it is two 32-bit values side by side: int32 data is being read as int64");
    else if (high ? is_ordinary(cg_element_number(CG_FLOAT64, bits)) ||
                        (is_ordinary(first) && is_ordinary(second))
                  : is_round(first))
        tell(json, "float-bits",
             "it has the bits of a float: floating-point data is being read as integers");
}

void cg_story_of(cJSON *value, enum cg_element element, uint64_t bits, int64_t bound)
{
    if (cg_is_unwritten(bits, cg_element_size(element)))
        tell(value, "unwritten",
             "it is what cudaguard puts into new buffers, so this memory was never written: "
             "initialise it");
    else if (!cg_element_is_float(element))
        tell_of_integer(value, cg_element_integer(element, bits), bits, bound);
}

void cg_story_of_all(cJSON *value, const struct cg_bad_value *found)
{
    enum cg_element element = found->check.operand.element;
    uint64_t bits = found->offenders->bits;
    int64_t first = cg_element_integer(element, bits);
    int64_t bound = found->check.bound;
    int64_t largest = bound;

    for (int i = 0; i < found->listed; i++)
        largest = CG_MAX(largest, cg_element_integer(element, found->offenders[i].bits));
    if (found->check.subject == CG_BAG_OFFSET && first >= 0 &&
        !cg_is_unwritten(bits, cg_element_size(element)))
        tell(value, "bag-order",
             "each offset must be where its bag starts among all the ids: not its length, nor its "
             "start within a part of the batch");
    else if (bound && first == bound && largest != bound)
        tell(value, "run-on",
             "the values run on from %ld to %ld%s: the data is too long or too large for that size",
             bound, largest, found->listed == CG_MOST_VALUES ? " or beyond" : "");
    else
        cg_story_of(value, element, bits, bound);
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
