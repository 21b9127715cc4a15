#include "state/limits.h"

#include <stdatomic.h>

#include "base/output.h"
#include "base/process.h"

static CG_PROCESS_STATE const char *_Atomic limits[16];

static bool add(const char *sentence)
{
    for (size_t i = 0; i < CG_COUNT(limits); i++) {
        const char *noted = NULL;

        if (atomic_compare_exchange_strong(&limits[i], &noted, sentence))
            return true;
        if (noted == sentence)
            break;
    }
    return false;
}

void cg_limit_announce(const char *sentence)
{
    if (add(sentence))
        cg_say("%s", sentence);
}

const char *cg_limit(size_t index)
{
    return index < CG_COUNT(limits) ? limits[index] : NULL;
}
