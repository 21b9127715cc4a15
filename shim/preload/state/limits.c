#include "preload/state/limits.h"

#include "base/output.h"
#include "preload/host/process.h"
#include "preload/host/sentences.h"

static CG_PROCESS_STATE struct cg_sentences limits;

void cg_limit_announce(const char *sentence)
{
    if (cg_sentences_add(&limits, sentence))
        cg_say("%s", sentence);
}

const char *cg_limit(size_t index)
{
    return cg_sentences_at(&limits, index);
}
