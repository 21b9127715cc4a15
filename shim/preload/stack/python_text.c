#include "preload/stack/python_text.h"

#include <stdint.h>
#include <string.h>

#define REPLACEMENT_CHARACTER 0xfffd

static char *put_character(char *out, uint32_t character)
{
    static const uint8_t lead_bits[] = {0x00, 0xc0, 0xe0, 0xf0};

    if (character >= 0xdc80 && character <= 0xdcff) {
        *out++ = (char)(character & 0xff);
        return out;
    }
    if (character >= 0xd800 && character <= 0xdfff)
        character = REPLACEMENT_CHARACTER;

    int trailing = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    *out++ = (char)(lead_bits[trailing] | character >> 6 * trailing);
    while (trailing-- > 0)
        *out++ = (char)(0x80 | (character >> 6 * trailing & 0x3f));
    return out;
}

void cg_python_to_utf8(const char *characters, size_t size, unsigned width, char *out)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "widening relies on the byte order");

    for (size_t at = 0; at < size; at += width) {
        uint32_t character = 0;

        memcpy(&character, characters + at, width);
        out = put_character(out, character);
    }
    *out = '\0';
}
