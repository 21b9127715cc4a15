#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool cg_text_reserve(struct cg_text *text, size_t more)
{
    size_t needed = text->length + more + 1;

    if (text->data && needed <= text->capacity)
        return true;

    size_t capacity = CG_MAX(needed * 2, 128);
    char *data = realloc(text->data, capacity);
    if (!data)
        return false;
    text->data = data;
    text->capacity = capacity;
    return true;
}

void cg_text_append(struct cg_text *text, const char *bytes, size_t length)
{
    if (!cg_text_reserve(text, length))
        return;
    memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void cg_text_vprintf(struct cg_text *text, const char *format, va_list arguments)
{
    va_list again;

    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, arguments);
    if (length > 0 && cg_text_reserve(text, (size_t)length))
        text->length +=
            (size_t)vsnprintf(text->data + text->length, (size_t)length + 1, format, again);
    va_end(again);
}

void cg_text_printf(struct cg_text *text, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    cg_text_vprintf(text, format, arguments);
    va_end(arguments);
}

/* The length of the valid UTF-8 sequence at `bytes`, or 0. */
static size_t decode(const unsigned char *bytes, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};

    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    if (*code < 0xc0 || *code >= 0xf8)
        return 0;

    size_t length = *code >= 0xf0 ? 4 : *code >= 0xe0 ? 3 : 2;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code < 0xe000;
    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

static bool is_control(uint32_t code)
{
    bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);

    return code < 0x20 || (code >= 0x7f && code < 0xa0) || reorders;
}

static void append_clean(struct cg_text *text, const char *string, bool printable, size_t limit)
{
    for (size_t count = 0; *string; count++) {
        uint32_t code;
        size_t length = decode((const unsigned char *)string, &code);

        if (count == limit) {
            cg_text_append(text, "...", 3);
            return;
        }
        if (!length)
            cg_text_printf(text, "\\x%02x", (unsigned char)*string);
        else if (printable && is_control(code))
            cg_text_printf(text, code < 0x80 ? "\\x%02x" : "\\u%04x", code);
        else
            cg_text_append(text, string, length);
        string += CG_MAX(length, 1);
    }
}

void cg_text_utf8(struct cg_text *text, const char *string)
{
    append_clean(text, string, false, SIZE_MAX);
}

void cg_text_printable(struct cg_text *text, const char *string, size_t limit)
{
    append_clean(text, string, true, limit);
}

void cg_text_printable_vprintf(struct cg_text *text, const char *format, va_list arguments)
{
    struct cg_text raw = {0};

    cg_text_vprintf(&raw, format, arguments);
    cg_text_printable(text, cg_text_string(&raw), SIZE_MAX);
    cg_text_free(&raw);
}

void cg_text_printable_json(struct cg_text *text, const char *json)
{
    while (*json) {
        uint32_t code;
        size_t length = decode((const unsigned char *)json, &code);

        if (length && is_control(code))
            cg_text_printf(text, "\\u%04x", code);
        else
            cg_text_append(text, json, length);
        json += CG_MAX(length, 1);
    }
}

void cg_text_hex(struct cg_text *text, const unsigned char *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";

    for (size_t i = 0; i < size; i++)
        cg_text_append(text, (char[]){digits[bytes[i] >> 4], digits[bytes[i] & 15]}, 2);
}

void cg_text_size(struct cg_text *text, double bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;

    if (bytes < 10240) {
        cg_text_printf(text, "%.0f byte%s", bytes, bytes == 1 ? "" : "s");
        return;
    }
    for (bytes /= 1024; bytes >= 1023.95 && unit + 1 < CG_COUNT(units); bytes /= 1024)
        unit++;
    /* By hand, since the program's locale may write a decimal comma. */
    unsigned long tenths = (unsigned long)(bytes * 20 + 1) / 2;
    cg_text_printf(text, "%lu.%lu %s", tenths / 10, tenths % 10, units[unit]);
}

const char *cg_text_string(const struct cg_text *text)
{
    return text->length ? text->data : "";
}

void cg_text_free(struct cg_text *text)
{
    free(text->data);
    *text = (struct cg_text){0};
}

bool cg_contains_any(const char *string, const char *const *parts, size_t count)
{
    for (size_t i = 0; string && i < count; i++)
        if (strstr(string, parts[i]))
            return true;
    return false;
}
