#include "preload/state/lookups.h"

#include <stdlib.h>
#include <string.h>

#include "preload/host/sentences.h"
#include "preload/state/tally.h"

/* Not forgotten at a fork: the child still has the pointers. */
static struct cg_sentences names;

void cg_lookups_note_unwrapped(const char *name)
{
    char *copy = strdup(name);

    cg_tally(CG_TALLY_UNWRAPPED);
    if (copy && !cg_sentences_add(&names, copy))
        free(copy);
}

const char *cg_lookups_unwrapped(size_t index)
{
    return cg_sentences_at(&names, index);
}
