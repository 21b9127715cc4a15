#include "preload/stack/native.h"

#include <execinfo.h>
#include <string.h>

#include "base/shortage.h"
#include "preload/host/loader.h"
#include "preload/host/lock.h"
#include "preload/host/process.h"
#include "preload/stack/fork_gate.h"
#include "preload/stack/module.h"
#include "preload/stack/python_runtime.h"
#include "preload/stack/shortcut.h"
#include "preload/stack/store.h"
#include "preload/stack/unwinder_memory.h"

typedef int (*backtrace_fn)(void **addresses, int capacity);

static _Atomic(backtrace_fn) unwinder;
static _Atomic(backtrace_fn) glibc_unwinder;
static _Atomic(const char *) problem;

/* The lock guards the store. */
static CG_PROCESS_STATE struct {
    struct cg_lock_NATIVE_STACKS lock;
    struct cg_store_memory memory;
    /* Older ids are next to expire. */
    _Atomic cg_stack_id first_fresh_id;
} kept;
static struct cg_store stacks = {.generation_bytes = 4 << 20, .memory = &kept.memory};

/* A sanitizer wraps it, and its frame would pass for the caller of CUDA. */
static backtrace_fn find_glibc_unwinder(void)
{
    void *glibc = cg_loader_open_loaded("libc.so.6");
    backtrace_fn found = glibc ? (backtrace_fn)cg_loader_find(glibc, "backtrace", NULL) : NULL;

    return found ? found : backtrace;
}

void cg_native_start(void)
{
    if (unwinder)
        return;

    void *library = cg_loader_open_private("libunwind.so.8");
    backtrace_fn found =
        library ? (backtrace_fn)cg_loader_find(library, "unw_backtrace", NULL) : NULL;
    if (found) {
        cg_unwinder_memory_start(library);
        cg_shortcuts_start(library);
    } else {
        problem = "libunwind.so.8 could not be loaded, so native stacks come from glibc's "
                  "backtrace, which is much slower.";
    }
    cg_module_start();
    glibc_unwinder = find_glibc_unwinder();
    unwinder = found ? found : glibc_unwinder;
}

static size_t unwind(backtrace_fn take_backtrace, cg_native_frame frames[CG_STACK_MAX_FRAMES])
{
    void *addresses[CG_NATIVE_MAX_ADDRESSES];
    int depth = take_backtrace(addresses, CG_NATIVE_MAX_ADDRESSES);
    const struct cg_module *module = NULL;
    struct cg_module_walk walk;
    size_t count = 0;

    cg_module_begin_walk(&walk);
    for (int i = 0; i < depth && count < CG_STACK_MAX_FRAMES; i++) {
        uintptr_t address = (uintptr_t)addresses[i];

        if (!module || address - module->start >= module->size) {
            if (!address || cg_loader_is_own(addresses[i]))
                continue;
            /* A call may be the last instruction of its module. */
            module = cg_module_at(&walk, address - 1);
        }
        frames[count++] =
            module ? (uint64_t)module->number << CG_NATIVE_OFFSET_BITS | (address - module->bias)
                   : cg_native_offset(address);
    }
    return count;
}

static __attribute__((noinline)) cg_stack_id unwind_and_intern(void)
{
    cg_native_frame frames[CG_STACK_MAX_FRAMES];
    backtrace_fn preferred = unwinder;
    size_t count = 0;

    /* glibc ends the process if libunwind's thread-local data cannot be had. */
    if (!preferred || cg_shortage_happened())
        return 0;
    /*
     * unw_backtrace remembers each address's frame layout and cannot be made to forget it.
     * The unwind that discovers other code at such addresses is already suspect.
     */
    if (!cg_module_addresses_were_reused())
        count = unwind(preferred, frames);
    if (cg_module_addresses_were_reused())
        count = unwind(glibc_unwinder, frames);
    if (!count)
        return 0;

    cg_lock(&kept.lock);
    cg_stack_id id = cg_store_intern_words(&stacks, frames, count);
    atomic_store_explicit(&kept.first_fresh_id, kept.memory.current.first_id, memory_order_relaxed);
    cg_unlock(&kept.lock);
    return id;
}

static bool is_fresh(cg_stack_id id)
{
    return id && id >= kept.first_fresh_id;
}

static __attribute__((noinline)) cg_stack_id check_or_unwind(const struct cg_shortcut_key *key)
{
    cg_stack_id id = cg_shortcut_check(key);

    if (is_fresh(id))
        return id;
    cg_unwinder_memory_use(true);
    id = unwind_and_intern();
    if (id && !cg_module_addresses_were_reused())
        cg_shortcut_learn(key, id);
    cg_unwinder_memory_use(false);
    return id;
}

cg_stack_id cg_native_capture(uint64_t hint)
{
    struct cg_shortcut_key key = {(uintptr_t)__builtin_frame_address(0), hint};
    cg_stack_id id = cg_shortcut_find(&key);

    if (is_fresh(id))
        return id;
    if (!cg_fork_gate_enter())
        return 0;
    id = check_or_unwind(&key);
    cg_python_search_new_modules();
    cg_fork_gate_leave();
    return id;
}

size_t cg_native_copy(cg_stack_id id, cg_native_frame frames[CG_STACK_MAX_FRAMES])
{
    size_t size = 0;

    CG_HOLD(&kept.lock);
    const void *stored = cg_store_find(&stacks, id, &size);
    if (!stored)
        return 0;
    memcpy(frames, stored, size);
    return size / sizeof *frames;
}

void cg_stack_visit_native(cg_stack_id id, cg_frame_visitor visit, void *context)
{
    cg_native_frame frames[CG_STACK_MAX_FRAMES];
    size_t count = cg_native_copy(id, frames);

    for (size_t i = 0; i < count; i++) {
        const struct cg_module *module = cg_module_numbered(cg_native_module(frames[i]));

        visit(&(struct cg_frame){.module = module ? module->path : NULL,
                                 .module_id = cg_native_module(frames[i]),
                                 .offset = cg_native_offset(frames[i])},
              context);
    }
}

unsigned cg_native_age(void)
{
    return kept.memory.age;
}

void cg_native_keep(cg_stack_id id)
{
    size_t size;

    cg_lock(&kept.lock);
    cg_store_keep(&stacks, id, &size);
    cg_unlock(&kept.lock);
}

void cg_native_end_round(void)
{
    cg_lock(&kept.lock);
    cg_store_end_round(&stacks);
    cg_unlock(&kept.lock);
}

static bool any_module_starts_with(const cg_native_frame *frames, size_t count, const char *prefix)
{
    size_t length = strlen(prefix);
    unsigned last = 0, before_last = 0;

    for (size_t i = 0; i < count; i++) {
        unsigned number = cg_native_module(frames[i]);

        /* Long stretches of a stack go back and forth between two modules. */
        if (!number || number == last || number == before_last)
            continue;
        if (strncmp(cg_module_numbered(number)->file_name, prefix, length) == 0)
            return true;
        before_last = last;
        last = number;
    }
    return false;
}

bool cg_stack_passes_through(cg_stack_id native, const char *prefix)
{
    size_t size = 0;

    CG_HOLD(&kept.lock);
    const cg_native_frame *frames = cg_store_find(&stacks, native, &size);
    return any_module_starts_with(frames, size / sizeof *frames, prefix);
}

const char *cg_stack_native_problem(void)
{
    return problem;
}
