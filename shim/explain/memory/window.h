/* Reads one buffer of the process element by element, in few requests. */
#ifndef CG_EXPLAIN_MEMORY_WINDOW_H
#define CG_EXPLAIN_MEMORY_WINDOW_H

#include "explain/memory/element.h"
#include "explain/memory/process.h"

/* Starts with the first two set. The caller frees `bytes`. */
struct cg_window {
    struct cg_process *process;
    uint64_t end; /* of the buffer */
    uint64_t start;
    uint64_t size;
    unsigned char *bytes;
};

/* False beyond the buffer's end, if it cannot be read, and once the time is up. */
bool cg_window_load(struct cg_window *window, uint64_t address, enum cg_element element,
                    uint64_t *bits);

#endif
