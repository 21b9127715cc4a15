#include "probe.h"

#include <inttypes.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/util.h"
#include "preload/host/process.h"
#include "preload/stack/module.h"

static atomic_uint slow_calls;
static int allocations_until_failure;

static bool allocation_fails(void)
{
    slow_calls++;
    return allocations_until_failure && --allocations_until_failure == 0;
}

/* PROBE_WITHOUT names a library or a symbol that the system is to seem to lack. */
static bool is_withheld(const char *name)
{
    const char *withheld = getenv("PROBE_WITHOUT");

    slow_calls++;
    return withheld && strcmp(withheld, name) == 0;
}

/* For the linker's --wrap. */
#define WRAP(type, name, parameters)                                                               \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters

WRAP(void *, malloc, (size_t size))
{
    return allocation_fails() ? NULL : __real_malloc(size);
}

WRAP(void *, calloc, (size_t count, size_t size))
{
    return allocation_fails() ? NULL : __real_calloc(count, size);
}

WRAP(void *, mmap, (void *at, size_t size, int access, int flags, int file, off_t offset))
{
    return allocation_fails() ? MAP_FAILED : __real_mmap(at, size, access, flags, file, offset);
}

WRAP(int, dl_iterate_phdr, (void *callback, void *context))
{
    slow_calls++;
    return __real_dl_iterate_phdr(callback, context);
}

WRAP(void *, cg_loader_open_private, (const char *soname))
{
    return is_withheld(soname) ? NULL : __real_cg_loader_open_private(soname);
}

static int (*real_backtrace)(void **addresses, int capacity);
static atomic_uint unwinds;

static int counted_backtrace(void **addresses, int capacity)
{
    unwinds++;
    return real_backtrace(addresses, capacity);
}

unsigned probe_unwinds(void)
{
    return unwinds;
}

WRAP(void *, cg_loader_find, (void *handle, const char *name, const char *version))
{
    void *found = is_withheld(name) ? NULL : __real_cg_loader_find(handle, name, version);

    if (!found || strcmp(name, "unw_backtrace") != 0)
        return found;
    real_backtrace = found;
    return counted_backtrace;
}

static void after_fork_in_child(void)
{
    cg_process_forget();
    cg_stack_after_fork();
}

void probe_start(void)
{
    pthread_atfork(cg_stack_before_fork, cg_stack_after_fork, after_fork_in_child);
    cg_stack_start();
}

cg_stack_id probe_native(void)
{
    return cg_stack_capture(0).native;
}

cg_stack_id probe_python(void)
{
    return cg_stack_capture(0).python;
}

cg_stack_id probe_nested(cg_stack_id (*callback)(void))
{
    volatile cg_stack_id not_a_tail_call = callback();

    return not_a_tail_call;
}

static void print_frame(const struct cg_frame *frame, void *context)
{
    const struct cg_module *module = cg_module_numbered(frame->module_id);

    (void)context;
    if (!module)
        return;
    printf("%s\t%" PRIu64 "\t%s\t", frame->module, frame->offset, module->stamp.text);
    for (size_t i = 0; i < module->build_id_size; i++)
        printf("%02x", module->build_id[i]);
    putchar('\n');
}

void probe_print_native(cg_stack_id id)
{
    cg_stack_visit_native(id, print_frame, NULL);
    putchar('\n');
}

void probe_visit_python(cg_stack_id id, cg_frame_visitor visit)
{
    cg_stack_visit_python(id, visit, NULL);
}

static void count_frame(const struct cg_frame *frame, void *count)
{
    (void)frame;
    ++*(size_t *)count;
}

size_t probe_native_depth(cg_stack_id id)
{
    size_t count = 0;

    cg_stack_visit_native(id, count_frame, &count);
    return count;
}

bool probe_passes_through(cg_stack_id id, const char *prefix)
{
    return cg_stack_passes_through(id, prefix);
}

const char *probe_native_problem(void)
{
    return cg_stack_native_problem();
}

const char *probe_python_problem(void)
{
    return cg_stack_python_problem();
}

const char *probe_python_version(void)
{
    return cg_stack_python_version();
}

bool probe_fail_allocation(int nth)
{
    bool came = allocations_until_failure == 0;

    allocations_until_failure = nth;
    return came;
}

unsigned probe_slow_calls(void)
{
    return slow_calls;
}

double probe_capture_cost(void)
{
    enum { ROUNDS = 200, CAPTURES = 100 };
    int64_t best = INT64_MAX;

    for (int round = 0; round < ROUNDS; round++) {
        int64_t start = cg_now();

        for (int i = 0; i < CAPTURES; i++)
            cg_stack_capture(0);
        int64_t spent = cg_now() - start;
        best = CG_MIN(best, spent);
    }
    return (double)best / CAPTURES;
}
