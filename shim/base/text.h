/* A growing string, and the cleaning of text that comes from the program. */
#ifndef CG_BASE_TEXT_H
#define CG_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/util.h"

/* Starts as {0}. Without memory, what would not fit is left out. */
struct cg_text {
    char *data;
    size_t length;
    size_t capacity;
};

/* Makes room for `more` bytes and a terminator. */
bool cg_text_reserve(struct cg_text *text, size_t more);

void cg_text_append(struct cg_text *text, const char *bytes, size_t length);
void cg_text_printf(struct cg_text *text, const char *format, ...) CG_PRINTF(2, 3);
void cg_text_vprintf(struct cg_text *text, const char *format, va_list arguments) CG_PRINTF(2, 0);

/* Appends `string`, with each byte that is not valid UTF-8 written as \xff. */
void cg_text_utf8(struct cg_text *text, const char *string);

/*
 * The same, and control characters too, so that a terminal takes nothing for a command.
 * After `limit` characters it ends with "...".
 */
void cg_text_printable(struct cg_text *text, const char *string, size_t limit);

/* Formats, and appends the result as cg_text_printable would. */
void cg_text_printable_vprintf(struct cg_text *text, const char *format, va_list arguments)
    CG_PRINTF(2, 0);

/* Appends unindented JSON, escaping the control characters that JSON allows in strings. */
void cg_text_printable_json(struct cg_text *text, const char *json);

/* Appends two digits for each byte. */
void cg_text_hex(struct cg_text *text, const unsigned char *bytes, size_t size);

/* Appends a size for people to read: "512 bytes", "4.6 GiB". */
void cg_text_size(struct cg_text *text, double bytes);

/* Never NULL. */
const char *cg_text_string(const struct cg_text *text);

void cg_text_free(struct cg_text *text);

/* Whether a string, which may be NULL, has any of these parts in it. */
bool cg_contains_any(const char *string, const char *const *parts, size_t count);
#define CG_CONTAINS_ANY(string, parts) cg_contains_any(string, parts, CG_COUNT(parts))

#endif
