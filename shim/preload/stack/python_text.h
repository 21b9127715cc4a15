/* Python's strings as UTF-8. */
#ifndef CG_STACK_PYTHON_TEXT_H
#define CG_STACK_PYTHON_TEXT_H

#include <stddef.h>

/* The most that `size` bytes of characters can turn into, with the terminator. */
#define CG_PYTHON_UTF8_SIZE(size) (2 * (size_t)(size) + 1)

/*
 * Converts `size` bytes of characters, each `width` bytes wide. Surrogate escapes become the bytes
 * that they stand for, so a file name is the one on disk, and may not be valid UTF-8.
 */
void cg_python_to_utf8(const char *characters, size_t size, unsigned width, char *out);

#endif
