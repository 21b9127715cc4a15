/* Source lines from binutils' addr2line, run as a child process. */
#ifndef CG_STACK_ADDR2LINE_H
#define CG_STACK_ADDR2LINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cg_source_line {
    const char *function; /* NULL if unknown */
    const char *file;     /* NULL if unknown */
    int line;             /* 0 if unknown */
};

/* Where one address is: the inlined calls, innermost first, and then the function around them. */
struct cg_source_lines {
    size_t count;
    struct cg_source_line calls[];
};

/*
 * Looks up link-time addresses of the file at `path`. On success, each answer is one block for
 * the caller to free. Fails if addr2line is not on PATH or is not done by `deadline`.
 */
bool cg_addr2line(const char *path, const uint64_t *addresses, size_t count, int64_t deadline,
                  struct cg_source_lines **answers);

#endif
