/* Tells a file from any that takes its path later, and from its namesakes on other machines. */
#ifndef CG_TRACE_STAMP_H
#define CG_TRACE_STAMP_H

#include <stdbool.h>

struct cg_stamp {
    char text[56]; /* "" unless it is a regular file */
};

/* Does not open the file. */
struct cg_stamp cg_stamp_of(const char *path);

/* `text` may be NULL. */
bool cg_stamp_matches(const char *path, const char *text);

#endif
