#include "preload/driver/ioctls.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/options.h"
#include "base/util.h"
#include "preload/driver/abi.h"
#include "preload/driver/debuggers.h"
#include "preload/driver/imports.h"
#include "preload/driver/mappings.h"

struct branch {
    long number;
    size_t gpus;
};

static const struct branch branches[] = {
#define CG_BRANCH(number, gpus) {number, gpus},
#include "preload/driver/branches.def"
#undef CG_BRANCH
};

/* Calls are looked into only while this is set. */
static const struct branch *_Atomic branch;
static const char *_Atomic problem = "The driver's calls to its kernel module could not be seen.";

const char *cg_ioctls_problem(void)
{
    if (!cg_options.internals)
        return "CUDAGUARD_INTERNALS=0 keeps cudaguard from asking the kernel driver.";
    return branch ? NULL : problem;
}

/* The kernel module's version, which under forward compatibility is not libcuda's. */
static void learn_branch(int fd)
{
    static atomic_bool is_asked;
    static char sentence[96];
    struct cg_rm_version version = {.command = CG_RM_VERSION_QUERY};

    if (is_asked || atomic_exchange(&is_asked, true))
        return;

    long number = cg_ioctl(fd, CG_RM_VERSION, &version) == 0 ? strtol(version.text, NULL, 10) : 0;
    for (size_t i = 0; i < CG_COUNT(branches); i++)
        if (branches[i].number == number)
            branch = &branches[i];
    snprintf(sentence, sizeof sentence, "cudaguard does not know the internals of driver %ld.",
             number);
    problem = number > 0 ? sentence : "The kernel driver did not tell its version.";
}

static void distrust(void)
{
    problem = "The driver's calls are not laid out as its version promises.";
    branch = NULL;
}

static void see_allocation(int fd, const struct cg_rm_allocate_short *call, uint32_t status)
{
    if (status == 0)
        learn_branch(fd);
    if (status == 0 && call->class == CG_RM_DEBUGGER_CLASS)
        cg_debuggers_add(fd, call->client, call->object);
}

static void see_control(const struct cg_rm_control *call)
{
    const struct cg_rm_sm_errors *errors = call->params;

    if (call->command != CG_RM_READ_SM_ERRORS || call->status != 0)
        return;
    if (call->params_size != sizeof *errors || errors->count > CG_RM_SMS_PER_CALL)
        distrust();
    else
        cg_debuggers_note_errors(call->client, call->object, errors);
}

static void see_mapping(const struct cg_uvm_map *call, size_t room)
{
    const struct cg_uvm_map_tail *tail = (const struct cg_uvm_map_tail *)&call->gpus[room];
    struct cg_driver_mapping mapping = {call->base, call->length, call->offset, tail->client,
                                        tail->memory};

    if (tail->status != 0)
        return;
    if (!tail->gpu_count || tail->gpu_count > room || !tail->client || !tail->memory ||
        !call->length) {
        distrust();
        return;
    }
    for (size_t i = 0; i < tail->gpu_count; i++)
        cg_mappings_add(call->gpus[i].uuid, &mapping);
}

/* The unified-memory module's requests are bare numbers, but libcuda sends no others like them. */
static void see(unsigned long request, const void *argument, const struct branch *known)
{
    const struct cg_rm_free *freed = argument;
    const struct cg_uvm_range *range = argument;
    const struct cg_uvm_unmap *unmapped = argument;

    switch (request) {
    case CG_RM_CONTROL:
        see_control(argument);
        break;
    case CG_RM_FREE:
        cg_debuggers_remove(freed->client, freed->object);
        cg_mappings_object_freed(freed->client, freed->object);
        break;
    case CG_UVM_CREATE_RANGE:
        if (range->status == 0)
            cg_mappings_range_created(range->base, range->length);
        break;
    case CG_UVM_FREE:
        cg_mappings_range_freed(range->base);
        break;
    case CG_UVM_MAP:
        see_mapping(argument, known->gpus);
        break;
    case CG_UVM_UNMAP:
        cg_mappings_remove(unmapped->uuid, unmapped->base, unmapped->length);
        break;
    default:
        break;
    }
}

static int watched_ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;

    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);

    int result = cg_ioctl(fd, request, argument);
    if (result != 0 || !argument)
        return result;

    int saved_errno = errno;
    const struct branch *known = branch;
    /* The kernel too looks at no more of it. */
    uint32_t number = (uint32_t)request;
    if (number == CG_RM_ALLOCATE)
        see_allocation(fd, argument, ((const struct cg_rm_allocate *)argument)->status);
    else if (number == CG_RM_ALLOCATE_SHORT)
        see_allocation(fd, argument, ((const struct cg_rm_allocate_short *)argument)->status);
    else if (known)
        see(number, argument, known);
    errno = saved_errno;
    return result;
}

void cg_ioctls_watch(void)
{
    cg_imports_replace("ioctl", (void *)watched_ioctl, &cg_ioctl);
}
