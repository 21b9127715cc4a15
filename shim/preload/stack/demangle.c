#include "preload/stack/demangle.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "preload/host/loader.h"
#include "preload/stack/fork_gate.h"

#define CXX_RUNTIME "libstdc++.so.6"

/* The demangler recurses, and keeps some 70 bytes on the stack for each character of the name. */
#define BASE_STACK_BYTES ((size_t)1 << 20)
#define STACK_BYTES_PER_CHARACTER 512

struct demangler {
    char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);
    void (*release)(void *text);
};

struct job {
    const struct demangler *demangler;
    const char *name;
    char *result;
    ucontext_t caller;
    ucontext_t worker;
};

static void load(struct demangler *demangler)
{
    void *library = cg_loader_open_loaded(CXX_RUNTIME);

    demangler->release = free;
    if (!library) {
        /*
         * In the program's namespace, the system's copy would stand in for a newer one that the
         * program loads later. A namespace of its own comes with its own heap.
         */
        library = dlmopen(LM_ID_NEWLM, CXX_RUNTIME, RTLD_LAZY);
        if (library)
            demangler->release = cg_loader_find(library, "free", NULL);
        else
            dlerror();
    }
    if (demangler->release)
        demangler->demangle =
            cg_loader_find(library ? library : RTLD_DEFAULT, "__cxa_demangle", NULL);
}

static const struct demangler *find_demangler(void)
{
    static _Atomic(struct demangler *) shared;
    struct demangler *known = shared, *loaded;

    if (known || !(loaded = calloc(1, sizeof *loaded)))
        return known;
    load(loaded);
    if (atomic_compare_exchange_strong(&shared, &known, loaded))
        return loaded;
    free(loaded);
    return known;
}

/* makecontext passes only ints. */
static void do_job(unsigned high, unsigned low)
{
    struct job *job = (struct job *)((uintptr_t)high << 32 | low);
    int status;
    char *text = job->demangler->demangle(job->name, NULL, NULL, &status);

    if (text) {
        job->result = strdup(text);
        job->demangler->release(text);
    }
}

static void switch_to_job(struct job *job, size_t stack_size)
{
    if (getcontext(&job->worker) != 0)
        return;
    job->worker.uc_stack = (stack_t){.ss_sp = job + 1, .ss_size = stack_size};
    job->worker.uc_link = &job->caller;
    makecontext(&job->worker, (void (*)(void))do_job, 2, (unsigned)((uintptr_t)job >> 32),
                (unsigned)(uintptr_t)job);
    swapcontext(&job->caller, &job->worker);
}

/* A template kernel's name would overflow a small thread's stack. */
static char *demangle_on_large_stack(const struct demangler *demangler, const char *name)
{
    size_t stack_size = BASE_STACK_BYTES + strlen(name) * STACK_BYTES_PER_CHARACTER;
    struct job *job = mmap(NULL, sizeof *job + stack_size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);

    if (job == MAP_FAILED)
        return NULL;
    job->demangler = demangler;
    job->name = name;
    switch_to_job(job, stack_size);

    char *result = job->result;
    munmap(job, sizeof *job + stack_size);
    return result;
}

char *cg_demangle(const char *name)
{
    char *result = NULL;

    /* Without the prefix, the demangler would read a C function called "f" as the type float. */
    if (strncmp(name, "_Z", 2) == 0 && cg_fork_gate_enter()) {
        const struct demangler *demangler = find_demangler();

        if (demangler && demangler->demangle)
            result = demangle_on_large_stack(demangler, name);
        cg_fork_gate_leave();
    }
    return result ? result : strdup(name);
}
