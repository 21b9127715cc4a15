#include "preload/state/limits.h"

#include <stdlib.h>
#include <string.h>

#include "base/output.h"
#include "preload/host/process.h"
#include "preload/host/sentences.h"
#include "preload/state/tally.h"

static CG_PROCESS_STATE struct cg_sentences limits;
/* Not forgotten at a fork: the child still has the pointers. */
static struct cg_sentences unwrapped;

void cg_limit_announce(const char *sentence)
{
    if (cg_sentences_add(&limits, sentence))
        cg_say("%s", sentence);
}

const char *cg_limit(size_t index)
{
    return cg_sentences_at(&limits, index);
}

void cg_limit_note_unwrapped(const char *name)
{
    char *copy = strdup(name);

    cg_tally(CG_TALLY_UNWRAPPED);
    if (copy && !cg_sentences_add(&unwrapped, copy))
        free(copy);
} /* NOLINT(clang-analyzer-unix.Malloc): the list keeps it */

const char *cg_limit_unwrapped(size_t index)
{
    return cg_sentences_at(&unwrapped, index);
}
