#include "state/allocations.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "base/process.h"
#include "base/util.h"

#define REMEMBERED_FREES 4096
#define GUESS_SHIFT 21

struct range {
    struct cg_allocation allocation;
    unsigned opens; /* another process's memory may be opened many times, at one address */
    bool has_lost_successor;
    bool is_in_tree;
};

struct visit {
    void (*visit)(const struct cg_allocation *allocation, void *context);
    void *context;
};

static CG_PROCESS_STATE pthread_mutex_t lock;
/* Live and freed ranges that do not overlap. A freed entry belongs to the ring, not the tree. */
static CG_PROCESS_STATE void *tree;
static CG_PROCESS_STATE struct range **ring;
static CG_PROCESS_STATE _Atomic uint64_t frees;
static CG_PROCESS_STATE struct range *guesses[1024];
/* twalk passes no context. */
static CG_PROCESS_STATE struct visit walk;

/* Ranges that overlap are equal, so a search finds whatever holds an address. */
static int compare(const void *left, const void *right)
{
    const struct cg_allocation *a = left;
    const struct cg_allocation *b = right;

    return a->base < b->base ? -(b->base - a->base >= a->size) : a->base - b->base >= b->size;
}

static struct range *overlapping(uint64_t base, uint64_t size)
{
    struct cg_allocation key = {.base = base, .size = size};
    struct range **node = tfind(&key, &tree, compare);

    return node ? *node : NULL;
}

/* A search of the tree is a chain of cache misses, and a program keeps to the same few blocks. */
static struct range *holding(uint64_t address)
{
    struct range **guess = &guesses[(address >> GUESS_SHIFT) % CG_COUNT(guesses)];

    if (!*guess || address - (*guess)->allocation.base >= (*guess)->allocation.size)
        *guess = overlapping(address, 1);
    return *guess;
}

static void uproot(struct range *entry)
{
    for (uint64_t i = 0; i < CG_COUNT(guesses) && i <= (entry->allocation.size >> GUESS_SHIFT) + 1;
         i++)
        guesses[((entry->allocation.base >> GUESS_SHIFT) + i) % CG_COUNT(guesses)] = NULL;
    if (entry->is_in_tree)
        tdelete(entry, &tree, compare);
    entry->is_in_tree = false;
}

/*
 * For a range whose end was not seen, as when another thread got its address before the free had
 * returned. Those that were there before it would be taken for it, and seem freed when it was used.
 */
static void lose(struct range *entry)
{
    const struct cg_allocation *lost = &entry->allocation;

    for (size_t i = 0; ring && i < REMEMBERED_FREES; i++) {
        const struct cg_allocation *past = ring[i] ? &ring[i]->allocation : NULL;

        if (past && past->base < lost->base + lost->size && lost->base < past->base + past->size)
            ring[i]->has_lost_successor = true;
    }
    free(entry);
}

static void clear_range(uint64_t base, uint64_t size)
{
    for (struct range *entry; (entry = overlapping(base, size));) {
        uproot(entry);
        if (!entry->allocation.freed.function)
            lose(entry);
    }
}

static struct cg_milestone milestone(const struct cg_record *record, uint64_t seq)
{
    const struct cg_record *outermost = record;

    while (outermost->enclosing)
        outermost = outermost->enclosing;
    return (struct cg_milestone){outermost->function, record->stacks, seq};
}

static void add(struct cg_allocation allocation)
{
    struct range *entry = overlapping(allocation.base, 1);

    if (entry && allocation.memory == CG_MEMORY_IPC && entry->allocation.memory == CG_MEMORY_IPC &&
        !entry->allocation.freed.function) {
        entry->opens++;
        return;
    }
    clear_range(allocation.base, allocation.size);
    entry = malloc(sizeof *entry);
    if (!entry)
        return;
    *entry = (struct range){allocation, 1, false, true};
    if (!tsearch(entry, &tree, compare))
        free(entry);
}

void cg_allocations_add(struct cg_allocation allocation, const struct cg_record *record)
{
    if (!allocation.base || !allocation.size)
        return;
    pthread_mutex_lock(&lock);
    allocation.made = milestone(record, cg_record_last_seq());
    add(allocation);
    pthread_mutex_unlock(&lock);
}

void cg_allocations_forget(uint64_t base, uint64_t size)
{
    pthread_mutex_lock(&lock);
    clear_range(base, CG_MAX(size, 1));
    pthread_mutex_unlock(&lock);
}

static void bury(struct range *entry, const struct cg_record *record)
{
    uint64_t slot = frees++ % REMEMBERED_FREES;

    entry->allocation.freed = milestone(record, record->seq);
    if (!ring)
        ring = calloc(REMEMBERED_FREES, sizeof *ring);

    struct range *oldest = ring ? ring[slot] : entry;
    if (ring)
        ring[slot] = entry;
    if (oldest)
        uproot(oldest);
    free(oldest);
}

static bool is_older(const struct range *entry, const struct cg_record *record)
{
    return !entry->allocation.freed.function && entry->allocation.made.seq < record->seq;
}

void cg_allocations_free(uint64_t base, uint64_t size, const struct cg_record *record)
{
    pthread_mutex_lock(&lock);
    for (uint64_t at = base; at - base < CG_MAX(size, 1);) {
        struct range *entry = overlapping(at, 1);

        if (!entry)
            break;
        at = entry->allocation.base + entry->allocation.size;
        if (is_older(entry, record) && --entry->opens == 0)
            bury(entry, record);
    }
    pthread_mutex_unlock(&lock);
}

struct sweep {
    uint64_t context;
    uint64_t *bases;
    size_t count;
};

static void note_owned(const struct cg_allocation *allocation, void *context)
{
    struct sweep *sweep = context;

    if (allocation->context != sweep->context || allocation->freed.function)
        return;
    if (sweep->bases)
        sweep->bases[sweep->count] = allocation->base;
    sweep->count++;
}

static void visit_node(const void *node, VISIT when, int depth)
{
    const struct cg_allocation *allocation = *(const struct cg_allocation *const *)node;

    (void)depth;
    if ((when == postorder || when == leaf) && !allocation->freed.function)
        walk.visit(allocation, walk.context);
}

static void visit_live(struct visit visit)
{
    walk = visit;
    twalk(tree, visit_node);
    walk = (struct visit){0};
}

void cg_allocations_free_context(uint64_t context, const struct cg_record *record)
{
    struct sweep sweep = {context, NULL, 0};

    pthread_mutex_lock(&lock);
    visit_live((struct visit){note_owned, &sweep});
    sweep.bases = sweep.count ? calloc(sweep.count, sizeof *sweep.bases) : NULL;
    sweep.count = 0;
    if (sweep.bases)
        visit_live((struct visit){note_owned, &sweep});
    for (size_t i = 0; i < sweep.count; i++) {
        struct range *entry = overlapping(sweep.bases[i], 1);

        if (entry && is_older(entry, record))
            bury(entry, record);
    }
    pthread_mutex_unlock(&lock);
    free(sweep.bases);
}

bool cg_allocation_find(uint64_t address, struct cg_allocation *found)
{
    pthread_mutex_lock(&lock);
    const struct range *entry = holding(address);
    if (entry)
        *found = entry->allocation;
    pthread_mutex_unlock(&lock);
    return entry != NULL;
}

bool cg_allocation_find_as_of(uint64_t address, uint64_t seq, struct cg_allocation *found)
{
    pthread_mutex_lock(&lock);
    const struct range *entry = overlapping(address, 1);
    if (entry && entry->allocation.made.seq >= seq) {
        entry = NULL;
        for (uint64_t age = 1; ring && !entry && age <= CG_MIN(frees, REMEMBERED_FREES); age++) {
            const struct range *past = ring[(frees - age) % REMEMBERED_FREES];

            if (past && address - past->allocation.base < past->allocation.size &&
                past->allocation.made.seq < seq)
                entry = past;
        }
        if (entry && entry->has_lost_successor && cg_allocation_was_freed(&entry->allocation, seq))
            entry = NULL;
    }
    if (entry)
        *found = entry->allocation;
    pthread_mutex_unlock(&lock);
    return entry != NULL;
}

static const struct cg_allocation *mapping_at(uint64_t address)
{
    const struct range *entry = overlapping(address, 1);

    return entry && entry->allocation.memory == CG_MEMORY_MAPPED &&
                   !entry->allocation.freed.function
               ? &entry->allocation
               : NULL;
}

void cg_allocation_widen(struct cg_allocation *allocation, uint64_t low, uint64_t high)
{
    const struct cg_allocation *next;

    if (allocation->memory != CG_MEMORY_MAPPED || allocation->freed.function)
        return;

    uint64_t end = allocation->base + allocation->size;
    pthread_mutex_lock(&lock);
    while (allocation->base > low && (next = mapping_at(allocation->base - 1)))
        allocation->base = next->base;
    while (end < high && (next = mapping_at(end)))
        end = next->base + next->size;
    pthread_mutex_unlock(&lock);
    allocation->size = end - allocation->base;
}

uint64_t cg_allocations_free_count(void)
{
    return frees;
}

void cg_allocations_visit(void (*visit)(const struct cg_allocation *allocation, void *context),
                          void *context)
{
    pthread_mutex_lock(&lock);
    visit_live((struct visit){visit, context});
    for (size_t i = 0; ring && i < REMEMBERED_FREES; i++)
        if (ring[i])
            visit(&ring[i]->allocation, context);
    pthread_mutex_unlock(&lock);
}
