/* What a launch's arguments point to, and which handle it was made through. */
#include <string.h>

#include "api/generated/driver.h"
#include "base/options.h"
#include "preload/host/loader.h"
#include "preload/rules/findings.h"
#include "preload/rules/launch.h"
#include "preload/rules/memory_facts.h"
#include "preload/state/devices.h"
#include "preload/state/objects.h"
#include "preload/state/pointers.h"
#include "preload/state/tally.h"

#define MOST_WARNINGS_PER_LAUNCH 4
#define WIDEST_ACCESS 16

struct scan {
    struct cg_record *call;
    const struct cg_launch *launch;
    const struct cg_node *node;
    bool can_ask_driver;
    bool wants_fields; /* of structs, and not whole arguments */
    int warnings;
    uint64_t least_alignment;
};

static bool is_field(const struct cg_pointer *pointer)
{
    return pointer->param_size != sizeof pointer->address;
}

CG_PRINTF(5, 6)
static void warn(struct scan *scan, enum cg_rule rule, const struct cg_pointer *pointer,
                 const struct cg_allocation *allocation, const char *problem, ...)
{
    struct cg_evidence evidence = {allocation, .origin = scan->node ? scan->node->origin : NULL};
    struct cg_text text = {0};
    va_list arguments;

    if (is_field(pointer))
        cg_text_printf(&text, "the field at byte %u of ", pointer->offset);
    cg_text_printf(&text, "argument %u of ", pointer->param);
    cg_launch_describe_kernel(&text, scan->launch->kernel->name);
    cg_text_printf(&text, ", %#lx, ", pointer->address);
    va_start(arguments, problem);
    cg_text_vprintf(&text, problem, arguments);
    va_end(arguments);
    cg_flag_with(scan->call, rule, evidence, "%s", cg_text_string(&text));
    cg_text_free(&text);
    scan->warnings++;
}

static bool looks_like_host_buffer(const struct scan *scan, const struct cg_pointer *pointer)
{
    /* cuBLAS hands its kernels the host's alpha and beta unused. Its buffers have their own rule.
     */
    if (cg_record_is_in_library(scan->node ? scan->node->origin : scan->call))
        return false;
    /* Sizes are this low, and so is a program that is not position-independent. */
    if (pointer->address <= UINT32_MAX)
        return !is_field(pointer) && !cg_loader_path_of((const void *)pointer->address);
    return !cg_pointer_may_be_stale(pointer);
}

static void check_live(struct scan *scan, const struct cg_pointer *pointer,
                       const struct cg_allocation *allocation)
{
    int device = scan->call->device;

    if (!cg_seems_foreign(allocation, device))
        return;
    /* Who may reach a mapping or a pool is known only to the driver. */
    if (cg_keeps(CG_RULE_LAUNCH_ARG_OTHER_DEVICE,
                 scan->can_ask_driver ? !cg_is_out_of_reach(pointer->address, allocation)
                                      : !cg_is_plain_memory(allocation)))
        return;
    warn(scan, CG_RULE_LAUNCH_ARG_OTHER_DEVICE, pointer, allocation,
         "is memory of device %d, but the kernel runs on device %d and peer access is "
         "off. Allocate it on device %d",
         allocation->device, device, device);
}

static void check_place(const struct cg_pointer *pointer, void *context)
{
    struct scan *scan = context;
    uint64_t address = pointer->address;
    struct cg_allocation allocation;

    if (is_field(pointer) != scan->wants_fields || scan->warnings >= MOST_WARNINGS_PER_LAUNCH)
        return;

    const struct cg_device *device = cg_device(scan->call->device);
    bool is_known = cg_allocation_find_as_of(address, scan->call->seq, &allocation);
    if (is_known && cg_keeps(CG_RULE_LAUNCH_ARG_FREED,
                             !cg_allocation_was_freed(&allocation, scan->call->seq))) {
        check_live(scan, pointer, &allocation);
    } else if (is_known && (scan->can_ask_driver ? cg_is_still_freed(address, &allocation)
                                                 : !cg_host_can_read(address))) {
        /* A graph's freed memory was reported before the replay. */
        if (scan->node)
            return;
        warn(scan, CG_RULE_LAUNCH_ARG_FREED, pointer, &allocation,
             "is in an allocation of %lu bytes that %s had freed. Keep it alive until "
             "its last use",
             allocation.size, allocation.freed.function->name);
    } else if (device && cg_breaks(CG_RULE_LAUNCH_ARG_HOST,
                                   !device->reaches_pageable_memory &&
                                       looks_like_host_buffer(scan, pointer) &&
                                       (scan->can_ask_driver ? cg_is_pageable(address)
                                                             : cg_host_can_read(address)))) {
        warn(scan, CG_RULE_LAUNCH_ARG_HOST, pointer, NULL,
             "is ordinary host memory, which the GPU cannot reach. Copy it to "
             "the device, or use pinned or managed memory");
    }
}

/* Whole arguments come first: they are surer, and a verdict has room for few. */
static void check_places(struct scan *scan)
{
    cg_launch_visit_pointers(scan->launch, check_place, scan);
    scan->wants_fields = true;
    cg_launch_visit_pointers(scan->launch, check_place, scan);
}

static uint64_t alignment_of(uint64_t address)
{
    return address & -address;
}

static bool find_live(const struct scan *scan, uint64_t address, struct cg_allocation *allocation)
{
    return cg_allocation_find_as_of(address, scan->call->seq, allocation) &&
           !cg_allocation_was_freed(allocation, scan->call->seq);
}

static void note_alignment(const struct cg_pointer *pointer, void *context)
{
    struct scan *scan = context;
    struct cg_allocation allocation;

    if (find_live(scan, pointer->address, &allocation))
        scan->least_alignment = CG_MIN(scan->least_alignment, alignment_of(pointer->address));
}

static void check_alignment(const struct cg_pointer *pointer, void *context)
{
    struct scan *scan = context;
    struct cg_allocation allocation;

    if (alignment_of(pointer->address) != scan->least_alignment ||
        scan->warnings >= MOST_WARNINGS_PER_LAUNCH ||
        !find_live(scan, pointer->address, &allocation))
        return;
    warn(scan, CG_RULE_LAUNCH_ARG_MISALIGNED, pointer, &allocation,
         "is aligned to only %lu byte%s, and a vector access needs up to %d. Copy the "
         "view to a buffer of its own, or use narrower accesses",
         scan->least_alignment, scan->least_alignment > 1 ? "s" : "", WIDEST_ACCESS);
}

/* Judged by where the library's kernel went, since a handle may be set up from any device. */
static void check_handle(const struct cg_record *launch)
{
    struct cg_record *call = launch->enclosing;

    while (call && call->enclosing)
        call = call->enclosing;

    const struct cg_object *handle = call ? cg_record_object(call, 0) : NULL;
    const struct cg_record *creation = handle ? cg_object_setting(handle, CG_KEY_CREATION) : NULL;
    if (!creation || handle->is_destroyed || handle->is_partial || creation->device < 0 ||
        launch->device < 0 ||
        cg_keeps(CG_RULE_LAUNCH_HANDLE_DEVICE, creation->device == launch->device))
        return;
    if (strcmp(handle->type->name, "cublasHandle_t") == 0 ||
        strcmp(handle->type->name, "cudnnHandle_t") == 0)
        cg_flag(call, CG_RULE_LAUNCH_HANDLE_DEVICE,
                "handle was created on device %d, but the call runs on device %d. Create one "
                "handle for each device",
                creation->device, launch->device);
}

void cg_launch_check(struct cg_record *call)
{
    cg_tally(CG_TALLY_CHECKED_LAUNCH);
    if (cg_device_count() > 1)
        check_handle(call);
    if ((cg_options.warnings || cg_options.trace_at_exit) && call->launch &&
        cg_keeps(CG_RULE_LAUNCH_REFUSED, !call->status))
        check_places(&(struct scan){.call = call, .launch = call->launch, .can_ask_driver = true});
}

void cg_launch_explain_fault(struct cg_record *call, const struct cg_node *node, int code)
{
    struct scan scan = {call, node ? node->launch : call->launch, node,
                        .least_alignment = WIDEST_ACCESS};

    if (!scan.launch)
        return;
    check_handle(call);
    if (code == CUDA_ERROR_MISALIGNED_ADDRESS) {
        cg_launch_visit_pointers(scan.launch, note_alignment, &scan);
        if (cg_breaks(CG_RULE_LAUNCH_ARG_MISALIGNED, scan.least_alignment < WIDEST_ACCESS))
            cg_launch_visit_pointers(scan.launch, check_alignment, &scan);
    } else if (code == CUDA_ERROR_ILLEGAL_ADDRESS || code == CUDA_ERROR_LAUNCH_FAILED ||
               code == CUDA_ERROR_CONTAINED) {
        check_places(&scan);
    }
}
