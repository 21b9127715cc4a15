#include "preload/state/lookups.h"

#include <stdlib.h>
#include <string.h>

#include "preload/state/tally.h"

#define MOST_NAMES 64

/* Not forgotten at a fork: the child still has the pointers. */
static char *_Atomic names[MOST_NAMES];

void cg_lookups_note_unwrapped(const char *name)
{
    char *copy = strdup(name);

    cg_tally(CG_TALLY_UNWRAPPED);
    for (size_t i = 0; copy && i < MOST_NAMES; i++) {
        char *present = NULL;

        if (atomic_compare_exchange_strong(&names[i], &present, copy))
            return;
        if (strcmp(present, name) == 0)
            break;
    }
    free(copy);
}

const char *cg_lookups_unwrapped(size_t index)
{
    return index < MOST_NAMES ? names[index] : NULL;
}
