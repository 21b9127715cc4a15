#include "preload/real/bypass.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/loaded.h"
#include "base/text.h"
#include "base/util.h"
#include "preload/host/imports.h"
#include "preload/host/loader.h"

/* The assembly below has these numbers too. */
#define MOST_WATCHED 64
#define STUB_BYTES 32

/* Not forgotten at a fork: the child still has the stubs' addresses. */
__attribute__((used)) static struct watched {
    void *_Atomic function;
    _Atomic uint64_t was_called;
    char name[112];
} watched[MOST_WATCHED + 1] __asm__("cg_watched");
_Static_assert(sizeof *watched == 128, "the stubs' stride");

extern char cg_stubs[] __attribute__((visibility("hidden")));

/* They keep every register that may hold an argument. */
#if defined(__x86_64__)
#define STUB "endbr64\n movb $1, cg_watched + .Lat + 8(%rip)\n jmp *cg_watched + .Lat(%rip)\n"
#else
#define STUB                                                                                       \
    "hint 34\n adrp x16, cg_watched + .Lat\n add x16, x16, :lo12:cg_watched + .Lat\n"              \
    "str x16, [x16, 8]\n ldr x16, [x16]\n br x16\n"
#endif
__asm__(
    ".pushsection .text\n .p2align 5\n cg_stubs:\n .cfi_startproc\n .set .Lat, 0\n .rept 64\n" STUB
    ".p2align 5\n .set .Lat, .Lat + 128\n .endr\n .cfi_endproc\n .popsection\n");

bool cg_bypass_matters(const char *name)
{
    static const char *const words[] = {"Launch",    "Memcpy",     "Memset", "Async",      "MemOp",
                                        "WaitValue", "WriteValue", "Record", "StreamBegin"};

    return name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z' &&
           CG_CONTAINS_ANY(name, words);
}

void *cg_bypass_watch(const char *name, void *function)
{
    for (size_t i = 0; i <= MOST_WATCHED; i++) {
        void *present = NULL;

        if (atomic_compare_exchange_strong(&watched[i].function, &present, function))
            snprintf(watched[i].name, sizeof watched[i].name, "%s", name);
        if (i < MOST_WATCHED && (!present || present == function))
            return cg_stubs + i * STUB_BYTES;
    }
    /* The spare entry has no stub, so it must be taken for called. */
    watched[MOST_WATCHED].was_called = true;
    return function;
}

/* The driver, and the compilers that may be bound deeply for its or a library's own ends. */
static bool enqueues_nothing(const char *path)
{
    static const char *const stems[] = {"libcuda.so", "libcudadebugger", "libnvidia-",
                                        "libnvrtc",   "libnvJitLink",    "libnvvm"};

    return CG_CONTAINS_ANY(cg_file_name(path), stems);
}

/* An ordinary library gets what the loader would have given it anyway. */
static bool bind_dlsym(const struct cg_import *import, void *ours)
{
    if (strcmp(import->name, "dlsym") != 0)
        return false;
    if (import->is_pending)
        *import->slot = ours;
    return true;
}

static int close_object(struct dl_phdr_info *object, size_t size, void *ours)
{
    static unsigned long long loads_seen; /* under the loader's lock */

    (void)size;
    if (!object->dlpi_name[0]) { /* the program, which comes first */
        if (loads_seen == object->dlpi_adds)
            return true;
        loads_seen = object->dlpi_adds;
    }
    if (cg_is_cuda_library(object->dlpi_name) && !enqueues_nothing(object->dlpi_name))
        cg_imports_visit(object, bind_dlsym, ours);
    return false;
}

void cg_bypass_close(void)
{
    void *first = cg_loader_find(RTLD_DEFAULT, "dlsym", NULL);

    if (cg_loader_is_own(first))
        dl_iterate_phdr(close_object, first);
}

/* Each copy of the runtime, static or not, has this name to look up. */
static bool knows_cuda(const struct dl_phdr_info *object)
{
    static const char name[] = "cuLaunchKernel";

    for (const Elf64_Phdr *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++)
        if (part->p_type == PT_LOAD && (part->p_flags & PF_R) &&
            memmem((void *)(object->dlpi_addr + part->p_vaddr), part->p_filesz, name,
                   sizeof name - 1))
            return true;
    return false;
}

static bool leads_round(const struct cg_import *import, void *unused)
{
    static const char *const glibc[] = {"libc.so", "libdl.so"};

    (void)unused;
    if (cg_bypass_matters(import->name))
        return strstr(cg_file_name(cg_imports_holder(*import->slot)), "libcuda.so");
    return strcmp(import->name, "dlsym") == 0 &&
           CG_CONTAINS_ANY(cg_file_name(cg_imports_holder(*import->slot)), glibc) &&
           knows_cuda(import->object);
}

static int examine_object(struct dl_phdr_info *object, size_t size, void *name)
{
    (void)size;
    if (enqueues_nothing(object->dlpi_name) || !cg_imports_visit(object, leads_round, NULL))
        return false;
    snprintf(name, CG_BYPASS_NAME_BYTES, "%s",
             object->dlpi_name[0] ? cg_file_name(object->dlpi_name) : "the program");
    return true;
}

bool cg_bypass_find(char name[CG_BYPASS_NAME_BYTES])
{
    for (size_t i = 0; i <= MOST_WATCHED; i++)
        if (watched[i].was_called) {
            memcpy(name, watched[i].name, sizeof watched[i].name);
            return true;
        }
    return dl_iterate_phdr(examine_object, name);
}
