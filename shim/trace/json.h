/*
 * cJSON, loaded privately, behind helpers that keep a trace valid: text is UTF-8, and no integer
 * loses digits. All accept NULL, so that running out of memory only leaves things out.
 */
#ifndef CG_TRACE_JSON_H
#define CG_TRACE_JSON_H

#include <stdbool.h>
#include <stdint.h>

#include <cjson/cJSON.h>

#define CG_JSON_LIBRARY "libcjson.so.1"

/* Takes the functions from the opened library, if `handle` is not NULL. Thread-safe. */
void cg_json_start(void *handle, void *(*find)(void *handle, const char *name));
bool cg_json_is_available(void);

cJSON *cg_json_object(void);
cJSON *cg_json_array(void);
cJSON *cg_json_null(void);
cJSON *cg_json_bool(bool value);
cJSON *cg_json_string(const char *text); /* NULL for NULL */
cJSON *cg_json_hex(uint64_t value);

/* From 10^15 up these give a string of decimal digits. */
cJSON *cg_json_signed(int64_t value);
cJSON *cg_json_unsigned(uint64_t value);

/* A list of three, such as a grid. */
cJSON *cg_json_triple(const uint32_t numbers[3]);

/* These give "nan", "inf" or "-inf" as a string. */
cJSON *cg_json_double(double value);
cJSON *cg_json_float(float value);

/* These take `item` over, and return it, or NULL if it was dropped. Setting replaces. */
cJSON *cg_json_set(cJSON *object, const char *key, cJSON *item);
cJSON *cg_json_push(cJSON *array, cJSON *item);

/* Sets the member to true if `holds`. A trace leaves out what is false. */
void cg_json_flag(cJSON *object, const char *key, bool holds);

/* The object or list under `key`, which is made if need be. */
cJSON *cg_json_member(cJSON *object, const char *key);
cJSON *cg_json_list(cJSON *object, const char *key);

/* Takes `item` over, and puts it ahead of `before`, which is in `array`. */
void cg_json_insert(cJSON *array, cJSON *before, cJSON *item);

/* Gives `item`, which is in `parent` or NULL, to the caller. */
cJSON *cg_json_take(cJSON *parent, cJSON *item);
void cg_json_remove(cJSON *object, const char *key);

cJSON *cg_json_copy(const cJSON *item);

/* NULL unless all of `text` is one value; `stop` is then where it went wrong. */
cJSON *cg_json_parse(const char *text, const char **stop);

/* The caller frees the text with cg_json_free_text. */
char *cg_json_print(const cJSON *item, bool indented);
void cg_json_free_text(char *text);
void cg_json_delete(cJSON *item);

/* Reading needs no library. Missing or mistyped members give NULL, NULL and `fallback`. */
cJSON *cg_json_get(const cJSON *object, const char *key);
const char *cg_json_text(const cJSON *object, const char *key);
double cg_json_number(const cJSON *object, const char *key, double fallback);
bool cg_json_is(const cJSON *object, const char *key, const char *text);
bool cg_json_is_true(const cJSON *object, const char *key);
int cg_json_length(const cJSON *array);
cJSON *cg_json_at(const cJSON *array, uint64_t index);

/* A member's text, or else "". */
const char *cg_json_words(const cJSON *object, const char *key);

/* The bits of an integer in any of the forms above, or else 0. */
uint64_t cg_json_word(const cJSON *object, const char *key);

#define CG_JSON_EACH(item, list)                                                                   \
    for (cJSON * (item) = cg_json_first(list); (item); (item) = (item)->next)

static inline cJSON *cg_json_first(const cJSON *array)
{
    return array ? array->child : NULL;
}

#endif
