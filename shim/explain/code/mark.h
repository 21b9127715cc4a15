/* Which operation is meant, where a line of Python holds several. */
#ifndef CG_EXPLAIN_CODE_MARK_H
#define CG_EXPLAIN_CODE_MARK_H

#include <stddef.h>

/* Bytes of a quoted line: an expression, and in it the operator or function. All 0 for none. */
struct cg_mark_in_line {
    size_t start;
    size_t end;
    size_t focus;
    size_t focus_end;
};

/* For the expression between these bytes. None if it is no operation, or all that the line does. */
struct cg_mark_in_line cg_mark_operation(const char *line, size_t start, size_t end);

#endif
