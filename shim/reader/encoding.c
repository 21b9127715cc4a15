#include "reader/encoding.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define BYTE_ORDER_MARK 0xfeff
#define UTF8_MARK "\xef\xbb\xbf"
#define DOS_END_OF_FILE 0x1a

struct encoding {
    size_t width;
    bool is_big_endian;
};

static uint32_t unit_at(const struct cg_text *text, size_t at, struct encoding encoding)
{
    uint32_t unit = 0;

    for (size_t i = 0; i < encoding.width && at + encoding.width <= text->length; i++)
        unit =
            unit << 8 |
            (unsigned char)text->data[at + (encoding.is_big_endian ? i : encoding.width - 1 - i)];
    return unit;
}

static void append_code(struct cg_text *text, uint32_t code)
{
    static const unsigned char leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    char bytes[4];

    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)(leads[length] | code);
    cg_text_append(text, bytes, length);
}

/* By hand: iconv needs modules that small containers lack. */
static void convert(struct cg_text *text, struct encoding encoding)
{
    struct cg_text converted = {0};

    for (size_t at = 0; at + encoding.width <= text->length; at += encoding.width) {
        uint32_t code = unit_at(text, at, encoding);

        if (code >> 10 == 0xd800 >> 10 &&
            unit_at(text, at + encoding.width, encoding) >> 10 == 0xdc00 >> 10) {
            at += encoding.width;
            code = 0x10000 + ((code & 0x3ff) << 10 | (unit_at(text, at, encoding) & 0x3ff));
        }
        append_code(&converted, code);
    }
    cg_text_free(text);
    *text = converted;
}

void cg_encoding_normalize(struct cg_text *text)
{
    static const struct encoding wide[] = {{4, false}, {4, true}, {2, false}, {2, true}};

    /* JSON starts with an ASCII character, which gives the encoding away even without a mark. */
    for (size_t i = 0; i < CG_COUNT(wide); i++) {
        uint32_t first = unit_at(text, 0, wide[i]);

        if (first == BYTE_ORDER_MARK || (first > 0 && first < 0x80)) {
            convert(text, wide[i]);
            break;
        }
    }
    for (size_t at = 0; strncmp(cg_text_string(text) + at, UTF8_MARK, 3) == 0; at += 3)
        memset(text->data + at, ' ', 3);
    while (text->length && (text->data[text->length - 1] == '\0' ||
                            text->data[text->length - 1] == DOS_END_OF_FILE))
        text->data[--text->length] = '\0';
}
