#include "preload/stack/labels.h"

#include <string.h>

#include "preload/host/lock.h"
#include "preload/host/process.h"
#include "preload/stack/backward.h"
#include "preload/stack/python_context.h"

#define MOST_PROCESS_BYTES 8192

/* The lock guards the store and `process`. */
static CG_PROCESS_STATE struct {
    struct cg_lock_LABELS lock;
    struct cg_store_memory memory;
} kept;
static struct cg_store store = {.generation_bytes = 1 << 20, .memory = &kept.memory};

/* A forked child keeps these. The spare zero bytes end a text that the fork caught half written. */
static struct {
    char text[MOST_PROCESS_BYTES + 2];
    atomic_size_t size;
    unsigned version;
    atomic_uint test_number;
} process;

static const char *after(const char *string)
{
    return string + strlen(string) + 1;
}

bool cg_labels_set(const char *name, const char *value)
{
    CG_HOLD(&kept.lock);

    size_t size = process.size, at = 0;
    while (at < size && strcmp(process.text + at, name) != 0)
        at = (size_t)(after(after(process.text + at)) - process.text);
    at = CG_MIN(at, size);

    char *label = process.text + at;
    size_t old_size = at < size ? CG_MIN((size_t)(after(after(label)) - label), size - at) : 0;
    size_t new_size = value ? strlen(name) + strlen(value) + 2 : 0;
    if (size - old_size + new_size > MOST_PROCESS_BYTES)
        return false;
    memmove(label + new_size, label + old_size, size - at - old_size);
    if (value)
        stpcpy(stpcpy(label, name) + 1, value);
    process.size = size - old_size + new_size;
    process.version++;
    process.test_number += strcmp(name, CG_TEST_LABEL) == 0;
    return true;
}

unsigned cg_labels_test_number(void)
{
    return process.test_number;
}

cg_labels_id cg_labels_capture(void)
{
    /* Autograd's threads work for whoever started the pass. */
    if (cg_backward_scope && cg_backward_scope->labels)
        return cg_backward_scope->labels;

    struct cg_store_part own = cg_python_context_bytes();
    if (CG_LIKELY(!own.size && !process.size))
        return 0;
    CG_HOLD(&kept.lock);

    struct cg_store_part parts[] = {{process.text, process.size}, own};
    return cg_store_intern(&store, (uintptr_t)own.data + process.version, parts, CG_COUNT(parts));
}

void cg_labels_visit(cg_labels_id id,
                     void (*visit)(const char *name, const char *value, void *context),
                     void *context)
{
    struct cg_text copy = {0};
    size_t size = 0;

    if (!id)
        return;
    cg_lock(&kept.lock);
    const char *text = cg_store_find(&store, id, &size);
    if (text)
        cg_text_append(&copy, text, size);
    cg_unlock(&kept.lock);

    for (size_t at = 0; at < copy.length && at + strlen(copy.data + at) < copy.length;) {
        const char *name = copy.data + at;

        visit(name, after(name), context);
        at = (size_t)(after(after(name)) - copy.data);
    }
    cg_text_free(&copy);
}
