/*
 * Calls of cuDNN and cuBLAS as text, one to a line: the function's name, then its arguments.
 *
 * An argument is a number, an enumerator, @N for a handle, or $N for an address N bytes into device
 * memory. For a pointer to host memory it is what lies there, with commas between the elements.
 * Missing arguments are 0. A line that ends in ! is a call that fails.
 */
#ifndef FUZZ_SCRIPT_H
#define FUZZ_SCRIPT_H

#include <stdint.h>

#define SCRIPT_HANDLES 32
#define SCRIPT_DEVICE_BYTES 65536

/* Sets up the shim over the fake driver. */
void script_start(void);

/* Takes each call through the shim, with no real function behind it. Changes `text`. */
void script_run(char *text);

#endif
