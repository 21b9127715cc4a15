/*
 * Preloaded, it fails allocations that are made by the shim, or by a library on its behalf.
 *
 * They are told apart by their innermost frames. The first allocation from place number
 * SHORT_MEMORY_AT fails, and with SHORT_MEMORY_FOR_GOOD all later ones too. At exit it prints how
 * many places it saw and how many allocations it failed.
 */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FRAMES 24
#define TELLING_FRAMES 3
#define SLOTS 65521

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static long failing_place = -1;
static bool is_for_good;
static _Atomic uint64_t seen[SLOTS];
static atomic_long places;
static atomic_long failures;
/* Inside libunwind it is too late to step aside before that asks for its thread-local data. */
static atomic_bool has_failed_outside_unwinder;
static _Thread_local __attribute__((tls_model("initial-exec"))) bool is_looking;

__attribute__((constructor)) static void start(void)
{
    const char *place = getenv("SHORT_MEMORY_AT");
    void *frame;

    /* The first one loads the unwinder. */
    backtrace(&frame, 1);
    is_for_good = getenv("SHORT_MEMORY_FOR_GOOD") != NULL;
    failing_place = place ? strtol(place, NULL, 10) : 0;
}

__attribute__((destructor)) static void finish(void)
{
    printf("%ld %ld\n", places, failures);
}

static bool serves_others(const char *path)
{
    static const char *const names[] = {"short_memory", "/libc.so", "/ld-linux", "/libcjson",
                                        "/libunwind"};

    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strstr(path, names[i]))
            return true;
    return false;
}

static const char *library_of(const void *address)
{
    struct dl_find_object found;

    return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map->l_name : "";
}

/* glibc ends the process when a loaded library's thread-local data cannot be had. */
static bool is_fatal_in_glibc(void *const *frames, int count)
{
    for (int i = 1; i < count; i++)
        if (strstr(library_of(frames[i]), "/libunwind") &&
            strstr(library_of(frames[i - 1]), "/ld-linux"))
            return true;
    return false;
}

static bool passes_unwinder(void *const *frames, int count)
{
    for (int i = 0; i < count; i++)
        if (strstr(library_of(frames[i]), "/libunwind"))
            return true;
    return false;
}

/* 0 unless it is the shim that wants the memory. */
static uint64_t place_of_caller(bool *is_in_unwinder)
{
    void *frames[FRAMES];
    int count = backtrace(frames, FRAMES);
    int first = 0;
    uint64_t place = 0;

    while (first < count && serves_others(library_of(frames[first])))
        first++;
    if (first == count || !strstr(library_of(frames[first]), "libcudaguard"))
        return 0;
    if (!has_failed_outside_unwinder && is_fatal_in_glibc(frames, first))
        return 0;
    *is_in_unwinder = passes_unwinder(frames, count);
    for (int i = 0; i < count && i < first + TELLING_FRAMES; i++)
        place = place * 1000003 + (uintptr_t)frames[i];
    return place;
}

static bool is_new(uint64_t place)
{
    for (size_t at = place % SLOTS;; at = (at + 1) % SLOTS) {
        uint64_t found = 0;

        if (atomic_compare_exchange_strong(&seen[at], &found, place) || found == place)
            return !found;
    }
}

static bool must_fail(void)
{
    if (failing_place < 0 || is_looking || (failures && !is_for_good))
        return false;
    is_looking = true;
    bool is_in_unwinder = false;
    uint64_t place = place_of_caller(&is_in_unwinder);
    is_looking = false;
    if (!place || !(failures || (is_new(place) && ++places == failing_place)))
        return false;
    failures++;
    if (!is_in_unwinder)
        has_failed_outside_unwinder = true;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return must_fail() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return must_fail() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return must_fail() ? NULL : __libc_realloc(ptr, size);
}
