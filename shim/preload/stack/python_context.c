#include "preload/stack/python_context.h"

#include <stdatomic.h>

#include "base/util.h"
#include "preload/host/peek.h"
#include "preload/stack/python_runtime.h"

#define SEARCHED_THREAD_WORDS 32
#define BITS_PER_LEVEL 5
#define HASH_BITS 32

/* What follows an object's header. These have been the same since contexts came, in 3.7. */
struct context {
    const void *previous;
    const char *tree;
};

/* A node that lists keys and values in turn. With a NULL key, the value is a deeper node. */
struct pair_node {
    int64_t word_count;
    uint32_t bitmap; /* the places that are taken; in a node of collisions, their hash */
    const char *words[];
};

struct type {
    int64_t size;
    const char *name;
};

struct followed {
    const void *variable;
    uint32_t hash;
    size_t context_word; /* in a thread's state */
};

static const struct followed *_Atomic followed;

/* A variable-sized object has its size right after the header. */
static const void *body_of(const struct cg_python *python, const char *object)
{
    return object + python->layout.fields[CG_PY_BYTES_SIZE];
}

/* The letter after "hamt_" in its type's name: 'a'rray, 'b'itmap or 'c'ollision. */
static char kind_of(const struct cg_python *python, const char *node)
{
    const struct type *type =
        body_of(python, *(const char *const *)(node + python->layout.fields[CG_PY_OBJECT_TYPE]));

    return type->name[sizeof "hamt_" - 1];
}

static const char *look_up(const struct cg_python *python, const struct followed *key,
                           const char *thread)
{
    const char *current = ((const char *const *)thread)[key->context_word];
    const struct context *context = current ? body_of(python, current) : NULL;
    const char *node = context ? *(const char *const *)body_of(python, context->tree) : NULL;

    for (int shift = 0; node; shift += BITS_PER_LEVEL) {
        const struct pair_node *pairs = body_of(python, node);
        char kind = kind_of(python, node);

        if (kind == 'c' || shift >= HASH_BITS) {
            for (int64_t i = 0; kind == 'c' && i < pairs->word_count; i += 2)
                if (pairs->words[i] == key->variable)
                    return pairs->words[i + 1];
            return NULL;
        }

        uint32_t place = key->hash >> shift & ((1U << BITS_PER_LEVEL) - 1);
        if (kind == 'a') {
            node = ((const char *const *)body_of(python, node))[place];
            continue;
        }
        if (kind != 'b' || !(pairs->bitmap >> place & 1))
            return NULL;

        const char *const *pair =
            pairs->words + 2 * (size_t)__builtin_popcount(pairs->bitmap & ((1U << place) - 1));
        if (pair[0])
            return pair[0] == key->variable ? pair[1] : NULL;
        node = pair[1];
    }
    return NULL;
}

bool cg_python_context_follow(const struct cg_python_example *example)
{
    static struct followed key;
    static atomic_bool is_taken;
    const void *words[SEARCHED_THREAD_WORDS];

    cg_python_search_globally();

    const struct cg_python *python = cg_python_readable();
    const char *thread = python ? python->this_thread() : NULL;
    if (!thread || !cg_peek(words, (uintptr_t)thread, sizeof words) ||
        atomic_exchange(&is_taken, true))
        return false;

    /* The place of the context in a thread's state is not published, and has moved. */
    key = (struct followed){example->variable, (uint32_t)(example->hash ^ example->hash >> 32), 0};
    key.hash -= key.hash == UINT32_MAX;
    while (key.context_word < CG_COUNT(words) && words[key.context_word] != example->context)
        key.context_word++;
    if (key.context_word == CG_COUNT(words) || look_up(python, &key, thread) != example->value)
        return false;
    followed = &key;
    return true;
}

bool cg_python_context_is_followed(void)
{
    return followed != NULL;
}

struct cg_store_part cg_python_context_bytes(void)
{
    const struct followed *key = followed;
    const struct cg_python *python = key ? cg_python_readable() : NULL;
    const char *thread = python && python->is_initialized() ? python->this_thread() : NULL;
    const char *value = thread && !python->is_finalizing() ? look_up(python, key, thread) : NULL;

    if (!value)
        return (struct cg_store_part){"", 0};
    return (struct cg_store_part){value + python->layout.fields[CG_PY_BYTES_DATA],
                                  *(const size_t *)body_of(python, value)};
}
