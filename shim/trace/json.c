#include "trace/json.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/shortage.h"
#include "base/text.h"

/* cJSON prints 15 significant digits. */
#define EXACT_LIMIT INT64_C(1000000000000000)

#define FUNCTIONS(X)                                                                               \
    X(cJSON_AddItemToArray)                                                                        \
    X(cJSON_AddItemToObject)                                                                       \
    X(cJSON_CreateArray)                                                                           \
    X(cJSON_CreateBool)                                                                            \
    X(cJSON_CreateNull)                                                                            \
    X(cJSON_CreateNumber)                                                                          \
    X(cJSON_CreateObject)                                                                          \
    X(cJSON_CreateString)                                                                          \
    X(cJSON_Delete)                                                                                \
    X(cJSON_DetachItemViaPointer)                                                                  \
    X(cJSON_Duplicate)                                                                             \
    X(cJSON_ParseWithOpts)                                                                         \
    X(cJSON_Print)                                                                                 \
    X(cJSON_PrintUnformatted)                                                                      \
    X(cJSON_ReplaceItemInObjectCaseSensitive)                                                      \
    X(cJSON_free)

/* It declares a member. NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define DECLARE(name) __typeof__(name) *_Atomic name;
static struct {
    FUNCTIONS(DECLARE)
} library;
static atomic_bool is_available;

void cg_json_start(void *handle, void *(*find)(void *handle, const char *name))
{
    bool is_complete = true;

    if (!handle)
        return;
#define LOAD(name)                                                                                 \
    library.name = (__typeof__(name) *)find(handle, #name);                                        \
    is_complete &= library.name != NULL;
    FUNCTIONS(LOAD)
    is_available = is_complete;
}

bool cg_json_is_available(void)
{
    return is_available;
}

cJSON *cg_json_object(void)
{
    return cg_shortage_check(library.cJSON_CreateObject());
}

cJSON *cg_json_array(void)
{
    return cg_shortage_check(library.cJSON_CreateArray());
}

cJSON *cg_json_null(void)
{
    return cg_shortage_check(library.cJSON_CreateNull());
}

cJSON *cg_json_bool(bool value)
{
    return cg_shortage_check(library.cJSON_CreateBool(value));
}

cJSON *cg_json_string(const char *text)
{
    struct cg_text clean = {0};
    const char *at = text;

    if (!text)
        return NULL;
    while (*at && (unsigned char)*at < 0x80)
        at++;
    if (!*at)
        return cg_shortage_check(library.cJSON_CreateString(text));
    cg_text_utf8(&clean, text);

    cJSON *item = cg_shortage_check(library.cJSON_CreateString(cg_text_string(&clean)));
    cg_text_free(&clean);
    return item;
}

cJSON *cg_json_hex(uint64_t value)
{
    char digits[24];

    snprintf(digits, sizeof digits, "0x%" PRIx64, value);
    return cg_json_string(digits);
}

cJSON *cg_json_unsigned(uint64_t value)
{
    char digits[24];

    if (value < EXACT_LIMIT)
        return cg_shortage_check(library.cJSON_CreateNumber((double)value));
    snprintf(digits, sizeof digits, "%" PRIu64, value);
    return cg_json_string(digits);
}

cJSON *cg_json_signed(int64_t value)
{
    char digits[24];

    if (value > -EXACT_LIMIT && value < EXACT_LIMIT)
        return cg_shortage_check(library.cJSON_CreateNumber((double)value));
    snprintf(digits, sizeof digits, "%" PRId64, value);
    return cg_json_string(digits);
}

cJSON *cg_json_triple(const uint32_t numbers[3])
{
    cJSON *list = cg_json_array();

    for (int i = 0; i < 3; i++)
        cg_json_push(list, cg_json_unsigned(numbers[i]));
    return list;
}

cJSON *cg_json_double(double value)
{
    if (isfinite(value))
        return cg_shortage_check(library.cJSON_CreateNumber(value));
    return cg_json_string(isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

cJSON *cg_json_float(float value)
{
    char digits[32];

    /* The shortest form that reads back the same: 0.1, not 0.100000001490116. */
    for (int precision = 6; isfinite(value) && precision <= 9; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (strtof(digits, NULL) == value)
            return cg_json_double(strtod(digits, NULL));
    }
    return cg_json_double(value);
}

cJSON *cg_json_set(cJSON *object, const char *key, cJSON *item)
{
    if (object && item && key) {
        if (cg_json_get(object, key))
            library.cJSON_ReplaceItemInObjectCaseSensitive(object, key, item);
        else
            library.cJSON_AddItemToObject(object, key, item);
        /* Before 1.7.13 these return nothing. */
        if (cg_shortage_check(cg_json_get(object, key) == item ? item : NULL))
            return item;
        /* Without memory for the key, some versions put the item in all the same. */
        if (item->prev || object->child == item)
            return NULL;
    }
    cg_json_delete(item);
    return NULL;
}

cJSON *cg_json_push(cJSON *array, cJSON *item)
{
    if (array && item) {
        library.cJSON_AddItemToArray(array, item);
        return item;
    }
    cg_json_delete(item);
    return NULL;
}

void cg_json_flag(cJSON *object, const char *key, bool holds)
{
    if (holds)
        cg_json_set(object, key, cg_json_bool(true));
}

cJSON *cg_json_member(cJSON *object, const char *key)
{
    cJSON *member = cg_json_get(object, key);

    return member && (member->type & cJSON_Object) ? member
                                                   : cg_json_set(object, key, cg_json_object());
}

cJSON *cg_json_list(cJSON *object, const char *key)
{
    cJSON *list = cg_json_get(object, key);

    return list && (list->type & cJSON_Array) ? list : cg_json_set(object, key, cg_json_array());
}

void cg_json_insert(cJSON *array, cJSON *before, cJSON *item)
{
    if (!item)
        return;
    item->next = before;
    item->prev = before->prev;
    if (before == array->child)
        array->child = item;
    else
        before->prev->next = item;
    before->prev = item;
}

cJSON *cg_json_take(cJSON *parent, cJSON *item)
{
    return item ? library.cJSON_DetachItemViaPointer(parent, item) : NULL;
}

void cg_json_remove(cJSON *object, const char *key)
{
    cg_json_delete(cg_json_take(object, cg_json_get(object, key)));
}

cJSON *cg_json_copy(const cJSON *item)
{
    return item ? cg_shortage_check(library.cJSON_Duplicate(item, true)) : NULL;
}

cJSON *cg_json_parse(const char *text, const char **stop)
{
    errno = 0;

    cJSON *json = library.cJSON_ParseWithOpts(text, stop, true);
    return errno == ENOMEM ? cg_shortage_check(json) : json;
}

char *cg_json_print(const cJSON *item, bool indented)
{
    return cg_shortage_check(indented ? library.cJSON_Print(item)
                                      : library.cJSON_PrintUnformatted(item));
}

void cg_json_free_text(char *text)
{
    library.cJSON_free(text);
}

void cg_json_delete(cJSON *item)
{
    if (item)
        library.cJSON_Delete(item);
}

cJSON *cg_json_get(const cJSON *object, const char *key)
{
    cJSON *member = cg_json_first(object);

    while (member && !(member->string && strcmp(member->string, key) == 0))
        member = member->next;
    return member;
}

const char *cg_json_text(const cJSON *object, const char *key)
{
    const cJSON *member = cg_json_get(object, key);

    return member ? member->valuestring : NULL;
}

double cg_json_number(const cJSON *object, const char *key, double fallback)
{
    const cJSON *member = cg_json_get(object, key);

    return member && (member->type & cJSON_Number) ? member->valuedouble : fallback;
}

bool cg_json_is_true(const cJSON *object, const char *key)
{
    const cJSON *member = cg_json_get(object, key);

    return member && (member->type & cJSON_True);
}

const char *cg_json_words(const cJSON *object, const char *key)
{
    const char *text = cg_json_text(object, key);

    return text ? text : "";
}

uint64_t cg_json_word(const cJSON *object, const char *key)
{
    const char *digits = cg_json_text(object, key);
    double number = cg_json_number(object, key, 0);

    return digits                  ? strtoull(digits, NULL, 0)
           : fabs(number) < 0x1p63 ? (uint64_t)(int64_t)number
                                   : 0;
}

cJSON *cg_json_at(const cJSON *array, uint64_t index)
{
    cJSON *item = cg_json_first(array);

    while (item && index--)
        item = item->next;
    return item;
}

bool cg_json_is(const cJSON *object, const char *key, const char *text)
{
    const char *found = cg_json_text(object, key);

    return found && strcmp(found, text) == 0;
}

int cg_json_length(const cJSON *array)
{
    int length = 0;

    for (const cJSON *item = cg_json_first(array); item; item = item->next)
        length++;
    return length;
}
