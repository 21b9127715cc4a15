#include "preload/stack/shortcut.h"

#include <string.h>
#include <ucontext.h>

#include "base/util.h"
#include "preload/host/loader.h"
#include "preload/host/lock.h"
#include "preload/host/pages.h"
#include "preload/host/process.h"
#include "preload/stack/module.h"
#include "preload/stack/unwinder_memory.h"

#define SET_BITS 8
#define SETS (1 << SET_BITS)
#define WAYS 8
#define MOST_MODULES 16
#define USUAL_DEPTH 50
/* Adding one costs many unwinds. Once the table could be full, only some misses do it. */
#define FIRST_MISSES (SETS * WAYS)
#define MISSES_PER_ADDITION 61
/* For an unload that was not counted. */
#define HITS_PER_CHECK 64

/* From libunwind's ABI. */
#if defined(__x86_64__)
#define CURSOR_WORDS 127
#define REGISTER_SP 7
#define REGISTER_IP 16
#define GET_CONTEXT "_Ux86_64_getcontext"
#else
#define CURSOR_WORDS 512
#define REGISTER_IP 30
#define SAVED_IN_MEMORY 1
#define GET_CONTEXT "getcontext" /* glibc's, since its own is a macro */
#endif
/* On aarch64, the rest of a saved return address may be a signature. */
#define ADDRESS_BITS ((UINT64_C(1) << 48) - 1)

struct slot {
    uint32_t offset; /* from the key's frame */
    uintptr_t address;
} __attribute__((packed));

/* Another library may since have been loaded where one was, with the same return addresses. */
struct module_use {
    uintptr_t address;
    const struct cg_module *module;
};

struct module_list {
    size_t count;
    struct module_use items[MOST_MODULES];
};

struct shortcut {
    uintptr_t frame;
    cg_stack_id id;
    uint32_t count;
    uint64_t unloads; /* their stamp when the modules were last checked */
    unsigned trusted; /* for so many more hits */
    struct slot slots[CG_NATIVE_MAX_ADDRESSES];
    struct module_list modules;
};

struct table {
    struct {
        uint64_t tags[WAYS];
    } sets[SETS];
    unsigned char next_way[SETS];
    struct shortcut shortcuts[SETS][WAYS];
};

static struct {
    int (*_Atomic get_context)(ucontext_t *context);
    int (*_Atomic init)(uint64_t *cursor, ucontext_t *context);
    int (*_Atomic step)(uint64_t *cursor);
    int (*_Atomic get_register)(uint64_t *cursor, int number, uintptr_t *value);
    int (*_Atomic get_place)(uint64_t *cursor, int number, void *place);
} unwinder;

/* The lock guards all that is not atomic. */
static CG_PROCESS_STATE struct {
    struct cg_lock_SHORTCUTS lock;
    struct table *table;
    _Atomic uint64_t misses;
} cache;

void cg_shortcuts_start(void *libunwind)
{
    unwinder.init = cg_loader_find(libunwind, "_UL" CG_ARCHITECTURE "_init_local", NULL);
    unwinder.step = cg_loader_find(libunwind, "_UL" CG_ARCHITECTURE "_step", NULL);
    unwinder.get_register = cg_loader_find(libunwind, "_UL" CG_ARCHITECTURE "_get_reg", NULL);
    unwinder.get_place = cg_loader_find(libunwind, "_UL" CG_ARCHITECTURE "_get_save_loc", NULL);
    if (unwinder.init && unwinder.step && unwinder.get_register && unwinder.get_place)
        unwinder.get_context = cg_loader_find(libunwind, GET_CONTEXT, NULL);
}

static uint64_t tag_of(const struct cg_shortcut_key *key)
{
    return (key->frame * CG_HASH_MULTIPLIER + key->hint) * CG_HASH_MULTIPLIER;
}

/* Innermost first, so a slot is read only once the frames below it are known to be there. */
__attribute__((no_sanitize("address", "thread"))) static bool
matches(const struct shortcut *shortcut, uintptr_t frame)
{
    if (shortcut->frame != frame)
        return false;
    for (const struct slot *slot = shortcut->slots; slot < shortcut->slots + shortcut->count;
         slot++)
        if (*(const uintptr_t *)(frame + slot->offset) != slot->address)
            return false;
    return true;
}

static void prefetch(const struct shortcut *shortcut)
{
    for (const char *at = (const char *)shortcut; at < (const char *)&shortcut->slots[USUAL_DEPTH];
         at += CG_CACHE_LINE)
        __builtin_prefetch(at);
}

static bool modules_are_unchanged(const struct module_list *modules)
{
    struct cg_module_walk walk;

    for (size_t i = 0; i < modules->count; i++)
        __builtin_prefetch(modules->items[i].module);
    cg_module_begin_walk(&walk);
    for (size_t i = 0; i < modules->count; i++)
        if (cg_module_at(&walk, modules->items[i].address) != modules->items[i].module)
            return false;
    return true;
}

/* With the lock held. */
static struct shortcut *find(const struct cg_shortcut_key *key)
{
    uint64_t tag = tag_of(key);
    size_t set = tag >> (64 - SET_BITS);

    for (int way = 0; cache.table && way < WAYS; way++) {
        struct shortcut *shortcut = &cache.table->shortcuts[set][way];

        if (cache.table->sets[set].tags[way] != tag)
            continue;
        prefetch(shortcut);
        if (matches(shortcut, key->frame))
            return shortcut;
    }
    return NULL;
}

cg_stack_id cg_shortcut_find(const struct cg_shortcut_key *key)
{
    cg_stack_id id = 0;

    CG_HOLD(&cache.lock);
    struct shortcut *shortcut = find(key);
    if (shortcut && shortcut->trusted && shortcut->unloads == cg_unloads_stamp()) {
        shortcut->trusted--;
        id = shortcut->id;
    }
    return id;
}

cg_stack_id cg_shortcut_check(const struct cg_shortcut_key *key)
{
    uint64_t unloads = cg_unloads_stamp();
    struct module_list modules;

    cg_lock(&cache.lock);
    struct shortcut *shortcut = find(key);
    cg_stack_id id = shortcut ? shortcut->id : 0;
    if (id)
        modules = shortcut->modules;
    cg_unlock(&cache.lock);
    if (!id || !modules_are_unchanged(&modules))
        return 0;

    CG_HOLD(&cache.lock);
    if (unloads && shortcut->id == id) {
        shortcut->unloads = unloads;
        shortcut->trusted = HITS_PER_CHECK;
    }
    return id;
}

static bool find_modules(struct shortcut *shortcut)
{
    struct module_list *modules = &shortcut->modules;
    struct cg_module_walk walk;

    cg_module_begin_walk(&walk);
    for (uint32_t i = 0; i < shortcut->count; i++) {
        uintptr_t address = (shortcut->slots[i].address & ADDRESS_BITS) - 1;
        size_t met = walk.count;

        if (cg_loader_is_own((const void *)address))
            continue;

        const struct cg_module *module = cg_module_at(&walk, address);
        if (walk.count == met)
            continue;
        if (modules->count == MOST_MODULES)
            return false;
        modules->items[modules->count++] = (struct module_use){address, module};
    }
    return true;
}

/* Where the address of the cursor's frame was saved by the function that it called; or 0. */
static uintptr_t slot_of(uint64_t *cursor)
{
#if defined(__x86_64__)
    uintptr_t top;

    return unwinder.get_register(cursor, REGISTER_SP, &top) == 0 ? top - sizeof top : 0;
#else
    struct {
        int kind;
        uintptr_t address;
        uint64_t extra;
    } place;

    return unwinder.get_place(cursor, REGISTER_IP, &place) == 0 && place.kind == SAVED_IN_MEMORY
               ? place.address
               : 0;
#endif
}

/* False for a stack that does not keep its return addresses where a call puts them. */
__attribute__((no_sanitize("address", "thread"))) static bool find_slots(struct shortcut *shortcut)
{
    uint64_t cursor[CURSOR_WORDS];
    ucontext_t context;
    uintptr_t frame = shortcut->frame;
    uintptr_t address;

    if (unwinder.get_context(&context) != 0 || unwinder.init(cursor, &context) != 0)
        return false;
    while (shortcut->count < CG_NATIVE_MAX_ADDRESSES && unwinder.step(cursor) > 0) {
        uintptr_t slot = slot_of(cursor);

        if (!slot || unwinder.get_register(cursor, REGISTER_IP, &address) != 0)
            return false;
        if (slot < frame && !shortcut->count)
            continue;
        if (slot - frame > UINT32_MAX || ((*(const uintptr_t *)slot ^ address) & ADDRESS_BITS))
            return false;
        shortcut->slots[shortcut->count++] =
            (struct slot){(uint32_t)(slot - frame), *(const uintptr_t *)slot};
    }
    return shortcut->count > 0;
}

static void keep(const struct shortcut *shortcut, uint64_t tag)
{
    size_t set = tag >> (64 - SET_BITS);

    CG_HOLD(&cache.lock);
    if (!cache.table)
        cache.table = cg_pages_map(sizeof *cache.table);
    if (cache.table) {
        int way = 0;

        /* One whose id has expired would otherwise be found first, for ever. */
        while (way < WAYS && !(cache.table->sets[set].tags[way] == tag &&
                               matches(&cache.table->shortcuts[set][way], shortcut->frame)))
            way++;
        if (way == WAYS)
            way = cache.table->next_way[set]++ % WAYS;
        cache.table->sets[set].tags[way] = tag;
        cache.table->shortcuts[set][way] = *shortcut;
    }
}

void cg_shortcut_learn(const struct cg_shortcut_key *key, cg_stack_id id)
{
    uint64_t miss = cache.misses++;

    if (!unwinder.get_context || (miss >= FIRST_MISSES && miss % MISSES_PER_ADDITION))
        return;

    struct shortcut shortcut = {.frame = key->frame, .id = id};
    if (find_slots(&shortcut) && find_modules(&shortcut))
        keep(&shortcut, tag_of(key));
}
