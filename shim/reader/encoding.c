#include "reader/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define UTF8_MARK "\xef\xbb\xbf"
#define DOS_END_OF_FILE 0x1a

/* JSON starts with an ASCII character, which gives the encoding away even without a mark. */
static const char *wide_encoding_of(const struct cg_text *text)
{
    char first[] = "    ";

    memcpy(first, cg_text_string(text), CG_MIN(text->length, 4));
    if (!first[0] || memcmp(first, "\xfe\xff", 2) == 0)
        return first[1] ? "UTF-16BE" : "UTF-32BE";
    if (!first[1] || memcmp(first, "\xff\xfe", 2) == 0)
        return first[2] || first[3] ? "UTF-16LE" : "UTF-32LE";
    return NULL;
}

static bool convert(struct cg_text *text, const char *encoding, struct cg_text *cause)
{
    iconv_t converter = iconv_open("UTF-8", encoding);

    if ((intptr_t)converter == -1) {
        cg_text_printf(cause,
                       "cannot be read: it is %s, and this system lacks iconv's module for "
                       "that. Save it as UTF-8",
                       encoding);
        return false;
    }

    size_t left = text->length, capacity = 2 * left + 1, room = capacity;
    char *from = text->data, *converted = calloc(capacity, 1), *to = converted;
    /* Half a character at the end is left for the parser, which says that the file is cut short. */
    bool is_converted =
        converted && (iconv(converter, &from, &left, &to, &room) != (size_t)-1 || errno == EINVAL);
    if (!is_converted)
        cg_text_printf(cause, "cannot be read as %s: %s", encoding, strerror(errno));
    iconv_close(converter);
    cg_text_free(text);
    *text = (struct cg_text){converted, capacity - room, capacity};
    return is_converted;
}

bool cg_encoding_normalize(struct cg_text *text, struct cg_text *cause)
{
    const char *encoding = wide_encoding_of(text);

    if (encoding && !convert(text, encoding, cause))
        return false;
    for (size_t at = 0; strncmp(cg_text_string(text) + at, UTF8_MARK, 3) == 0; at += 3)
        memset(text->data + at, ' ', 3);
    while (text->length && (text->data[text->length - 1] == '\0' ||
                            text->data[text->length - 1] == DOS_END_OF_FILE))
        text->data[--text->length] = '\0';
    return true;
}
