#include "preload/driver/debuggers.h"

#include <string.h>
#include <sys/stat.h>

#include "preload/host/lock.h"
#include "preload/host/process.h"
#include "preload/state/devices.h"

#define WARP_ERROR_MASK 0xffff
/* The last of NV_PFAULT_FAULT_TYPE and of NV_PFAULT_ACCESS_TYPE that their fields can hold. */
#define LAST_FAULT_TYPE 31
#define LAST_ACCESS_TYPE 15

static const char unseen[] = "The driver made no debugger object that cudaguard could see.";
static const char closed[] = "The program has closed the driver's file descriptor.";
static const char refused[] = "The kernel driver, or a sandbox, refused the query.";
static const char nonsense[] = "The kernel driver's reply made no sense.";

struct debugger {
    int fd;
    dev_t device; /* with the inode: what the descriptor was open on */
    ino_t inode;
    uint32_t client;
    uint32_t object; /* 0 in a free slot */
    bool is_taken;
    struct cg_rm_sm_error sm;
};

int (*cg_ioctl)(int fd, unsigned long request, ...);

static CG_PROCESS_STATE struct {
    struct cg_lock_DEBUGGERS lock;
    struct debugger all[CG_MOST_DEVICES];
} debuggers;

/* With the lock held. */
static struct debugger *find(uint32_t client, uint32_t object)
{
    for (size_t i = 0; i < CG_COUNT(debuggers.all); i++)
        if (debuggers.all[i].client == client && debuggers.all[i].object == object)
            return &debuggers.all[i];
    return NULL;
}

void cg_debuggers_add(int fd, uint32_t client, uint32_t object)
{
    struct stat file;

    if (fstat(fd, &file) != 0)
        return;
    CG_HOLD(&debuggers.lock);
    struct debugger *slot = find(client, object);
    if (!slot)
        slot = find(0, 0);
    if (slot)
        *slot = (struct debugger){fd, file.st_dev, file.st_ino, client, object, .is_taken = false};
}

void cg_debuggers_remove(uint32_t client, uint32_t object)
{
    CG_HOLD(&debuggers.lock);
    for (struct debugger *each = debuggers.all; each < debuggers.all + CG_COUNT(debuggers.all);
         each++)
        if (each->client == client && (each->object == object || object == client))
            *each = (struct debugger){0};
}

void cg_debuggers_note_errors(uint32_t client, uint32_t object,
                              const struct cg_rm_sm_errors *errors)
{
    CG_HOLD(&debuggers.lock);
    struct debugger *debugger = find(client, object);
    for (size_t i = 0; debugger && !debugger->sm.warp_status && i < errors->count; i++) {
        if (errors->sms[i].warp_status & WARP_ERROR_MASK) {
            debugger->sm = errors->sms[i];
            debugger->sm.warp_status &= WARP_ERROR_MASK;
        }
    }
}

static struct debugger copy_of(size_t index)
{
    CG_HOLD(&debuggers.lock);
    return debuggers.all[index];
}

static const char *ask(const struct debugger *debugger, uint32_t command, void *params,
                       uint32_t size)
{
    struct cg_rm_control call = {debugger->client, debugger->object, command, 0, params, size, 0};
    struct stat file;

    if (fstat(debugger->fd, &file) != 0 || file.st_dev != debugger->device ||
        file.st_ino != debugger->inode)
        return closed;
    return cg_ioctl(debugger->fd, CG_RM_CONTROL, &call) != 0 || call.status != 0 ? refused : NULL;
}

static const char *ask_fault(const struct debugger *debugger, struct cg_hardware_fault *fault)
{
    struct cg_rm_mmu_faults reply;

    /* What the reply leaves untouched then fails the checks. */
    memset(&reply, 0xff, sizeof reply);
    *fault = (struct cg_hardware_fault){.sm = debugger->sm};

    const char *problem = ask(debugger, CG_RM_READ_MMU_FAULTS, &reply, sizeof reply);
    if (problem || reply.count == 0)
        return problem;
    /* The oldest is the one that killed the context. */
    fault->page = reply.faults[0];
    fault->has_page = reply.count <= CG_COUNT(reply.faults) &&
                      fault->page.type <= LAST_FAULT_TYPE && fault->page.access <= LAST_ACCESS_TYPE;
    return fault->has_page ? NULL : nonsense;
}

static void mark_taken(const struct debugger *copy)
{
    CG_HOLD(&debuggers.lock);
    struct debugger *debugger = find(copy->client, copy->object);
    if (debugger)
        debugger->is_taken = true;
}

/* Nothing links an object to its context, but a context faults only once. */
const char *cg_debuggers_take_fault(struct cg_hardware_fault *fault)
{
    const char *problem = NULL;
    size_t seen = 0;
    size_t faulted = 0;

    *fault = (struct cg_hardware_fault){0};
    for (size_t i = 0; i < CG_COUNT(debuggers.all); i++) {
        struct debugger debugger = copy_of(i);
        struct cg_hardware_fault its;

        seen += debugger.object != 0;
        if (!debugger.object || debugger.is_taken)
            continue;

        const char *its_problem = ask_fault(&debugger, &its);
        problem = its_problem ? its_problem : problem;
        if (its.has_page || its.sm.warp_status) {
            *fault = its;
            faulted++;
            mark_taken(&debugger);
        }
    }
    if (faulted > 1) {
        *fault = (struct cg_hardware_fault){0};
        return "Several contexts faulted at once, and the driver does not say which is which.";
    }
    return !seen ? unseen : fault->has_page ? NULL : problem;
}

const char *cg_debuggers_read(const struct cg_driver_mapping *part, void *to)
{
    const char *problem = unseen;

    /* One that belongs to another GPU refuses. */
    for (size_t i = 0; i < CG_COUNT(debuggers.all) && problem; i++) {
        struct debugger debugger = copy_of(i);
        struct cg_rm_read read = {part->memory, (uint32_t)part->length, part->offset, to};

        if (!debugger.object || debugger.client != part->client)
            continue;
        problem = ask(&debugger, CG_RM_READ_MEMORY, &read, sizeof read);
        if (!problem && read.length != part->length)
            problem = nonsense;
    }
    return problem;
}
