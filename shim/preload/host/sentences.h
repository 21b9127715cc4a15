/* A few constant strings, each noted once. Thread-safe, and valid as all zero bytes. */
#ifndef CG_HOST_SENTENCES_H
#define CG_HOST_SENTENCES_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define CG_MOST_SENTENCES 64

struct cg_sentences {
    const char *_Atomic items[CG_MOST_SENTENCES];
};

/* Returns whether it is new, and found room. */
static inline bool cg_sentences_add(struct cg_sentences *sentences, const char *sentence)
{
    for (size_t i = 0; i < CG_MOST_SENTENCES && sentences->items[i] != sentence; i++) {
        const char *noted = NULL;

        if (atomic_compare_exchange_strong(&sentences->items[i], &noted, sentence))
            return true;
        if (strcmp(noted, sentence) == 0)
            break;
    }
    return false;
}

/* NULL past the last. */
static inline const char *cg_sentences_at(const struct cg_sentences *sentences, size_t index)
{
    return index < CG_MOST_SENTENCES ? sentences->items[index] : NULL;
}

#endif
