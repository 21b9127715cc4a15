/* Writing that cannot kill the program: a closed pipe or a size limit raises no signal. */
#ifndef CG_BASE_OUTPUT_H
#define CG_BASE_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>

#include "base/util.h"

/* False with errno set if not all was written. */
bool cg_write_all(int fd, const char *bytes, size_t length);

/* Prints one line on stderr, after "cudaguard: ", with control characters escaped. */
void cg_say(const char *format, ...) CG_PRINTF(1, 2);

/* Makes the folder that the first `length` bytes of `path` name, and its parents. */
void cg_make_folders(const char *path, size_t length);

#endif
