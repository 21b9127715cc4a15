/*
 * Decodes CPython's line tables. PyCode_Addr2Line will not do: it needs the code object to be
 * alive, and in newer versions it reads state that only the GIL protects.
 */
#ifndef CG_STACK_PYTHON_LINES_H
#define CG_STACK_PYTHON_LINES_H

#include <stddef.h>
#include <stdint.h>

struct cg_python_line_table {
    int minor; /* the version decides the format */
    int first_line;
    const uint8_t *bytes;
    size_t size;
};

struct cg_python_position {
    int line; /* 0 if it has none */
    int column;
    int end_column; /* 0 before 3.11, and where the expression spans lines */
};

/* Of the instruction at this byte offset. */
struct cg_python_position cg_python_position_at(const struct cg_python_line_table *table,
                                                int32_t instruction);

#endif
