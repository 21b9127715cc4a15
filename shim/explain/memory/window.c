#include "explain/memory/window.h"

#include <stdlib.h>

#include "base/util.h"

#define WINDOW_BYTES (256 << 10)

bool cg_window_load(struct cg_window *window, uint64_t address, enum cg_element element,
                    uint64_t *bits)
{
    unsigned size = cg_element_size(element);

    if (address >= window->end || window->end - address < size)
        return false;
    if (address < window->start || address + size > window->start + window->size) {
        window->bytes = window->bytes ? window->bytes : malloc(WINDOW_BYTES);
        window->start = address;
        window->size = CG_MIN(window->end - address, WINDOW_BYTES);
        if (!cg_process_read(window->process, address, window->bytes, window->size)) {
            window->size = 0;
            return false;
        }
    }
    *bits = cg_element_load(element, window->bytes + (address - window->start));
    return true;
}
