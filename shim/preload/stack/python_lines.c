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

/* Six bits to a byte, lowest first, with bit 6 set if more follow. The lowest bit is the sign. */
static int64_t signed_varint_at(const struct cg_python_line_table *table, size_t at)
{
    int64_t value = 0;

    for (int shift = 0; at < table->size && shift < 36; shift += 6, at++) {
        value |= (int64_t)(table->bytes[at] & 0x3f) << shift;
        if (!(table->bytes[at] & 0x40))
            break;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* From 3.11: entries of varying size, whose first byte alone has its top bit set. */
static int64_t line_from_locations(const struct cg_python_line_table *table, int32_t instruction)
{
    enum { SAME_LINE = 10, TWO_LINES_ON = 12, NO_COLUMNS = 13, LONG_FORM = 14, NO_LOCATION = 15 };
    int64_t line = table->first_line, end = 0;

    for (size_t i = 0; i < table->size; i++) {
        uint8_t head = table->bytes[i];
        int form = head >> 3 & 0xf;

        if (!(head & 0x80))
            continue;
        if (form == NO_COLUMNS || form == LONG_FORM)
            line += signed_varint_at(table, i + 1);
        else if (form >= SAME_LINE && form <= TWO_LINES_ON)
            line += form - SAME_LINE;
        end += ((head & 7) + 1) * CODE_UNIT_BYTES;
        if (end > instruction)
            return form == NO_LOCATION ? 0 : line;
    }
    return 0;
}

int cg_python_line_at(const struct cg_python_line_table *table, int32_t instruction)
{
    if (instruction < 0)
        return table->first_line;
    if (table->minor == 9)
        return (int)line_from_starts(table, instruction);
    if (table->minor == 10)
        return (int)line_from_ranges(table, instruction);
    return (int)line_from_locations(table, instruction);
}
