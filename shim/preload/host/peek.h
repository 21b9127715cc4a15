/* Reading the program's memory without trusting its pointers. */
#ifndef CG_HOST_PEEK_H
#define CG_HOST_PEEK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* False if any of it cannot be read. Costs a system call, except on the caller's own stack. */
bool cg_peek(void *to, uint64_t address, size_t size);

/* The same, but slower. It serves where a sandbox or a driver refuses process_vm_readv. */
bool cg_peek_through_pipe(void *to, uint64_t address, size_t size);

/* Like cg_peek, but quicker for memory that the library has just read or written itself. */
static inline bool cg_read(void *to, uint64_t address, size_t size, bool is_readable)
{
    if (!is_readable || !address)
        return cg_peek(to, address, size);
    memcpy(to, (const void *)address, size);
    return true;
}

/* Copies a string, cut to fit. False if it cannot be read. */
bool cg_peek_string(char *to, uint64_t address, size_t capacity);

#endif
