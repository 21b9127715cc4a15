#include "preload/stack/python_lines.h"

#define CODE_UNIT_BYTES 2

/* 3.9: pairs of steps, in bytecode and in lines, that lead to the start of the next line. */
static int64_t line_from_starts(const struct cg_python_line_table *table, int32_t instruction)
{
    int64_t line = table->first_line, start = 0;

    for (size_t i = 0; i + 1 < table->size; i += 2) {
        start += table->bytes[i];
        if (start > instruction)
            break;
        line += (int8_t)table->bytes[i + 1];
    }
    return line;
}

/* 3.10: pairs of a range's length and the step to its line. */
static int64_t line_from_ranges(const struct cg_python_line_table *table, int32_t instruction)
{
    enum { NO_LINE = 0x80 };
    int64_t line = table->first_line, end = 0;

    for (size_t i = 0; i + 1 < table->size; i += 2) {
        uint8_t step = table->bytes[i + 1];

        end += table->bytes[i];
        if (step != NO_LINE)
            line += (int8_t)step;
        if (end > instruction)
            return step == NO_LINE ? 0 : line;
    }
    return 0;
}

static int next_byte(const struct cg_python_line_table *table, size_t *at)
{
    return *at < table->size ? table->bytes[(*at)++] : 0;
}

/* Six bits to a byte, lowest first, with bit 6 set if more follow. */
static int64_t next_varint(const struct cg_python_line_table *table, size_t *at)
{
    int64_t value = 0;

    for (int shift = 0, byte = 0x40; (byte & 0x40) && shift < 36; shift += 6) {
        byte = next_byte(table, at);
        value |= (int64_t)(byte & 0x3f) << shift;
    }
    return value;
}

enum { SAME_LINE = 10, TWO_LINES_ON = 12, NO_COLUMNS = 13, LONG_FORM = 14, NO_LOCATION = 15 };

/* `at` is past the entry's first byte and its step in lines. */
static void read_columns(const struct cg_python_line_table *table, size_t at, int form,
                         struct cg_python_position *position)
{
    if (form < SAME_LINE) {
        int byte = next_byte(table, &at);

        position->column = form << 3 | byte >> 4;
        position->end_column = position->column + (byte & 0xf);
    } else if (form <= TWO_LINES_ON) {
        position->column = next_byte(table, &at);
        position->end_column = next_byte(table, &at);
    } else if (form == LONG_FORM && next_varint(table, &at) == 0) {
        /* These count from 1, and 0 is unknown. */
        int column = (int)next_varint(table, &at), end_column = (int)next_varint(table, &at);

        if (column && end_column) {
            position->column = column - 1;
            position->end_column = end_column - 1;
        }
    }
}

/* From 3.11: entries of varying size, whose first byte alone has its top bit set. */
static struct cg_python_position from_locations(const struct cg_python_line_table *table,
                                                int32_t instruction)
{
    int64_t line = table->first_line, end = 0;

    for (size_t at = 0; at < table->size;) {
        int head = next_byte(table, &at);
        int form = head >> 3 & 0xf;

        if (!(head & 0x80))
            continue;
        if (form == NO_COLUMNS || form == LONG_FORM) {
            int64_t step = next_varint(table, &at);

            line += step & 1 ? -(step >> 1) : step >> 1;
        } else if (form >= SAME_LINE && form <= TWO_LINES_ON) {
            line += form - SAME_LINE;
        }
        end += ((head & 7) + 1) * CODE_UNIT_BYTES;
        if (end > instruction) {
            struct cg_python_position position = {form == NO_LOCATION ? 0 : (int)line, 0, 0};

            read_columns(table, at, form, &position);
            return position;
        }
    }
    return (struct cg_python_position){0};
}

struct cg_python_position cg_python_position_at(const struct cg_python_line_table *table,
                                                int32_t instruction)
{
    if (instruction >= 0 && table->minor > 10)
        return from_locations(table, instruction);
    return (struct cg_python_position){.line = (int)(instruction < 0 ? table->first_line
                                                     : table->minor == 9
                                                         ? line_from_starts(table, instruction)
                                                         : line_from_ranges(table, instruction))};
}
