/*
 * The kernel driver, and libcuda's calls to it. Parameters are packed by their byte offsets, apart
 * from the shim's declarations, so that a slip in those shows.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "internal.h"

#define REQUEST(number, bytes) _IOC(_IOC_READ | _IOC_WRITE, 'F', number, bytes)
#define ESCAPE_FREE REQUEST(0x29, 16)
#define ESCAPE_CONTROL REQUEST(0x2a, 32)
#define ESCAPE_ALLOCATE REQUEST(0x2b, 48)
#define ESCAPE_VERSION REQUEST(0xd2, 72)
#define UVM_MAP 33
#define UVM_FREE 34
#define UVM_UNMAP 66
#define UVM_CREATE_RANGE 73
#define DEBUGGER_CLASS 0x83de
#define READ_SM_ERRORS 0x83de030c
#define READ_MEMORY 0x83de0315
#define READ_MMU_FAULTS 0x83de0328

#define CLIENT 0xc1d00001
#define INVALID_ARGUMENT 0x1f
#define NOT_SUPPORTED 0x56
#define GPU_ATTRIBUTE_BYTES 36
#define SM_BYTES 48
#define LONGEST_READ (1 << 20)

/* The import through which the real libcuda reaches the kernel. `load` points it here. */
static int (*volatile imported_ioctl)(int, unsigned long, ...) = ioctl;
static int control_fd = -1;

static bool replies_are(const char *kind)
{
    const char *chosen = getenv("FAKE_CUDA_REPLIES");
    return chosen && strcmp(chosen, kind) == 0;
}

static int branch(void)
{
    return setting("FAKE_CUDA_BRANCH", 580);
}

static uint32_t read_faults(CUcontext context, uint32_t *words, uint32_t bytes)
{
    if (bytes != 72)
        return INVALID_ARGUMENT;
    if (replies_are("short"))
        return 0;
    memset(words, replies_are("nonsense") ? 0x5a : 0, bytes);
    words[16] = context->fault.has_page;
    if (context->fault.has_page && !replies_are("nonsense")) {
        memcpy(words, &context->fault.page, 8);
        words[3] = context->fault.access;
    }
    return 0;
}

static uint32_t read_memory(CUcontext context, uint32_t *words, uint32_t bytes)
{
    const struct region *region = all_regions;
    uint64_t offset;
    void *buffer;

    if (bytes != 24)
        return INVALID_ARGUMENT;
    memcpy(&offset, &words[2], 8);
    memcpy(&buffer, &words[4], 8);
    while (region && (uint32_t)region->id != words[0])
        region = region->next;
    if (!region || region->device != context->device || !words[1] || words[1] > LONGEST_READ)
        return INVALID_ARGUMENT;

    if (offset > region->bytes || words[1] > region->bytes - offset)
        return INVALID_ARGUMENT;
    if (replies_are("short"))
        words[1] /= 2;
    memcpy(buffer, region->backing + offset, words[1]);
    if (replies_are("nonsense"))
        words[1] = ~0U;
    return 0;
}

static uint32_t control(uint32_t *call)
{
    uint32_t status = INVALID_ARGUMENT;
    uint32_t *params;

    memcpy(&params, &call[4], 8);
    /* Any other might change something. */
    if (call[2] != READ_MMU_FAULTS && call[2] != READ_MEMORY)
        abort();
    if (replies_are("refused") || (replies_are("no-reads") && call[2] == READ_MEMORY))
        return NOT_SUPPORTED;
    pthread_mutex_lock(&driver_lock);
    FOR_EACH_HANDLE(CONTEXT, CUcontext, context)
    {
        if (call[0] == CLIENT && context->active && (uint32_t)context->id == call[1])
            status = (call[2] == READ_MEMORY ? read_memory : read_faults)(context, params, call[6]);
    }
    pthread_mutex_unlock(&driver_lock);
    return status;
}

/* What libcuda itself sends is complete already, and only has to succeed. */
static int kernel_ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;

    va_start(arguments, request);
    uint32_t *words = va_arg(arguments, uint32_t *);
    va_end(arguments);
    if (fd != control_fd)
        abort();
    if (request == ESCAPE_VERSION)
        snprintf((char *)&words[2], 64, "%d.1.2", branch());
    if (request != ESCAPE_CONTROL || words[2] == READ_SM_ERRORS)
        return 0;
    if (replies_are("forbidden")) {
        errno = EPERM;
        return -1;
    }
    words[7] = control(words);
    return 0;
}

__attribute__((constructor)) static void load(void)
{
    imported_ioctl = kernel_ioctl;
}

static void free_object(uint64_t id)
{
    imported_ioctl(control_fd, ESCAPE_FREE, (uint32_t[4]){CLIENT, CLIENT, (uint32_t)id});
}

void module_open(void)
{
    control_fd = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    imported_ioctl(control_fd, ESCAPE_ALLOCATE, (uint64_t[6]){0, CLIENT});
}

void module_context_created(CUcontext context)
{
    imported_ioctl(control_fd, ESCAPE_ALLOCATE,
                   (uint64_t[6]){CLIENT, (uint64_t)DEBUGGER_CLASS << 32 | (uint32_t)context->id});
}

void module_context_ended(CUcontext context)
{
    free_object(context->id);
}

void module_context_faulted(CUcontext context)
{
    uint64_t states[(8 + 100 * SM_BYTES + 16) / 8] = {4ULL << 32};
    uint64_t *third_sm = &states[(8 + 2 * SM_BYTES) / 8];

    third_sm[0] = (uint64_t)context->fault.warp_status << 32;
    third_sm[3] = context->fault.address;
    third_sm[4] = context->fault.pc;
    imported_ioctl(control_fd, ESCAPE_CONTROL,
                   (uint64_t[4]){(uint64_t)(uint32_t)context->id << 32 | CLIENT, READ_SM_ERRORS,
                                 (uintptr_t)states, sizeof(states)});
}

void module_region_mapped(const struct region *region)
{
    uint64_t map[(24 + 256 * GPU_ATTRIBUTE_BYTES + 24) / 8] = {region->base, region->bytes, 0,
                                                               region->device + 1};
    bool has_few_gpus = (branch() < 550) != replies_are("shifted");
    uint64_t *tail = &map[(24 + (has_few_gpus ? 32 : 256) * GPU_ATTRIBUTE_BYTES) / 8];

    tail[0] = 1;
    tail[1] = (uint64_t)CLIENT << 32 | (uint32_t)control_fd;
    tail[2] = (uint32_t)region->id;
    if (region->kind == DEVICE)
        imported_ioctl(control_fd, UVM_CREATE_RANGE, (uint64_t[3]){region->base, region->bytes});
    imported_ioctl(control_fd, UVM_MAP, map);
}

/* Virtual memory's object outlives its mapping. */
void module_region_unmapped(const struct region *region)
{
    if (region->kind == MAPPED) {
        imported_ioctl(control_fd, UVM_UNMAP,
                       (uint64_t[5]){region->base, region->bytes, region->device + 1});
        return;
    }
    imported_ioctl(control_fd, UVM_FREE, (uint64_t[3]){region->base});
    free_object(region->id);
}
