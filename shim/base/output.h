/* Writing that cannot kill the program: a closed pipe or a size limit raises no signal. */
#ifndef CG_BASE_OUTPUT_H
#define CG_BASE_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>

#include "base/util.h"

/* False with errno set if not all was written. */
bool cg_write_all(int fd, const char *bytes, size_t length);

/*
 * A program that has closed its stderr gets descriptor 2 for the next file that it opens, which we
 * must not write into. So what it starts with, or puts there on purpose, is marked as chosen. The
 * mark is on the open file, where our helper sees it too.
 */
void cg_stderr_choose(void);
void cg_stderr_distrust(void); /* from now on, unless it is chosen or a terminal */
void cg_stderr_write(const char *bytes, size_t length);

/* Prints one line on stderr, after "cudaguard: ", with control characters escaped. */
void cg_say(const char *format, ...) CG_PRINTF(1, 2);

/* Makes the folder that the first `length` bytes of `path` name, and its parents. */
void cg_make_folders(const char *path, size_t length);

#endif
