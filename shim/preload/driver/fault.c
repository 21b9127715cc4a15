#include "preload/driver/fault.h"

#include <string.h>

#include "api/trap.h"
#include "base/clock.h"
#include "base/instruction.h"
#include "base/map.h"
#include "base/options.h"
#include "preload/driver/assertion.h"
#include "preload/driver/debuggers.h"
#include "preload/driver/ioctls.h"
#include "preload/driver/memory.h"
#include "preload/host/process.h"
#include "preload/state/devices.h"

#define LONGEST_SEARCH (500 * CG_MILLISECOND)
#define PAGE_BYTES 4096
/* An access below this is through NULL, which may have come from the device's malloc. */
#define NEAR_NULL (1 << 20)
#define ADDRESS_BITS 49
/* A thread's stack grows down from here, past a part that the driver keeps for itself. */
#define STACK_TOP UINT64_C(0x1000000)
#define STACK_SLACK 4096

#define OUT_OF_RANGE 0x0e

/* The low bits of an SM's warp status, each with the error that CUDA makes of it. */
static const struct exception {
    uint32_t status;
    int code;
    const char *kind;
} exceptions[] = {
    {0x05, CUDA_ERROR_INVALID_PC, "invalid-pc"},
    {0x09, CUDA_ERROR_ILLEGAL_INSTRUCTION, "illegal-instruction"},
    {0x0b, CUDA_ERROR_ILLEGAL_INSTRUCTION, "illegal-instruction"},
    {OUT_OF_RANGE, CUDA_ERROR_ILLEGAL_ADDRESS, "out-of-range"},
    {0x0f, CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned"},
    {0x10, CUDA_ERROR_INVALID_ADDRESS_SPACE, "invalid-address-space"},
    {0x16, CUDA_ERROR_ILLEGAL_ADDRESS, "stack-overflow"},
};

static CG_PROCESS_STATE struct cg_code faulting_code;

void cg_driver_watch(void)
{
    static atomic_bool is_watching;

    if (CG_LIKELY(is_watching) || atomic_exchange(&is_watching, true))
        return;
    cg_assertion_watch();
    if (cg_options.internals)
        cg_ioctls_watch();
}

const struct cg_code *cg_driver_faulting_code(void)
{
    return faulting_code.text_size ? &faulting_code : NULL;
}

static const struct cg_kernel *kernel_of(const struct cg_suspect *suspect)
{
    const struct cg_launch *launch = cg_suspect_launch(suspect);

    return launch ? launch->kernel : NULL;
}

/* The suspects' code that is the likest to that around an instruction. */
struct likeness {
    struct cg_code code;
    uint64_t offset;
    size_t differences; /* SIZE_MAX if none is like it */
    bool is_sure;       /* no other kernel's is as like */
    bool is_whole;      /* all that may have run code was compared */
};

static struct likeness likest(uint64_t pc, const struct cg_suspects *suspects)
{
    int64_t deadline = cg_now() + LONGEST_SEARCH;
    struct likeness best = {.differences = SIZE_MAX, .is_whole = !suspects->is_incomplete};
    struct cg_map tried = {0};

    for (size_t i = 0; i < suspects->count; i++) {
        const struct cg_kernel *kernel = kernel_of(&suspects->items[i]);
        struct cg_code code;
        uint64_t offset;
        size_t differences;

        if (cg_suspect_is_transfer(&suspects->items[i]) ||
            (kernel && cg_map_get(&tried, kernel->handle)))
            continue;
        if (kernel)
            cg_map_put(&tried, kernel->handle, &tried);
        if (!kernel || !cg_code_find(kernel, deadline, &code)) {
            best.is_whole = false;
            continue;
        }
        if (!cg_code_matches(&code, pc, &offset, &differences) || differences > best.differences)
            continue;
        best.is_sure = differences < best.differences ||
                       (best.is_sure && strcmp(best.code.kernel, code.kernel) == 0);
        best.code = code, best.offset = offset, best.differences = differences;
    }
    cg_map_clear(&tried, NULL);
    best.is_sure &= cg_now() < deadline;
    return best;
}

/* Names the kernel that `pc` lies in. If that had only just finished, it becomes the suspect. */
static void locate(cJSON *json, uint64_t pc, const struct cg_context *dead,
                   struct cg_suspects *suspects)
{
    struct likeness best = likest(pc, suspects);

    if (dead && best.is_whole && best.differences && !suspects->may_lie_elsewhere) {
        struct cg_suspects finished;

        cg_suspects_just_finished(&finished, dead);
        struct likeness earlier = likest(pc, &finished);
        if (earlier.is_sure && earlier.differences < best.differences) {
            best = earlier;
            cg_suspects_blame_finished(suspects, &finished, best.code.kernel);
        }
        cg_suspects_free(&finished);
    }
    if (!best.is_sure)
        return;
    faulting_code = best.code;
    cg_json_set(json, "kernel", cg_json_string(best.code.kernel));
    cg_json_set(json, "offset", cg_json_unsigned(best.offset));
}

static struct cg_instruction instruction_at(uint64_t pc)
{
    uint8_t bits[CG_INSTRUCTION_BYTES];

    return cg_driver_read(pc, bits, sizeof bits) ? (struct cg_instruction){0}
                                                 : cg_instruction_decode(bits);
}

/* NULL unless the exception is what CUDA has made the error of. */
static const char *kind_of(const struct cg_rm_sm_error *sm, int code)
{
    for (size_t i = 0; i < CG_COUNT(exceptions); i++)
        if (exceptions[i].status == sm->warp_status && exceptions[i].code == code)
            return exceptions[i].kind;
    return NULL;
}

static cJSON *exception_json(const char *kind, const struct cg_rm_sm_error *sm,
                             struct cg_instruction instruction, uint64_t stack_bytes)
{
    cJSON *json = cg_json_object();

    /* No window onto shared or local memory lies that high. */
    if (!instruction.space && sm->warp_status == OUT_OF_RANGE && sm->address >> ADDRESS_BITS)
        instruction.space = "global";
    cg_json_set(json, "kind", cg_json_string(kind));
    cg_json_set(json, "space", cg_json_string(instruction.space));
    cg_json_set(json, "operation", cg_json_string(instruction.operation));
    if (instruction.bytes)
        cg_json_set(json, "bytes", cg_json_unsigned(instruction.bytes));
    if (sm->address)
        cg_json_set(json, "address", cg_json_hex(sm->address));
    if (sm->pc)
        cg_json_set(json, "pc", cg_json_hex(sm->pc));
    if (sm->warp_status == OUT_OF_RANGE && cg_json_is(json, "space", "local") &&
        (instruction.fills_frame || STACK_TOP - sm->address <= stack_bytes + STACK_SLACK))
        cg_json_set(json, "kind", cg_json_string("stack-overflow"));
    return json;
}

static void add_access(cJSON *error, const struct cg_rm_mmu_fault *fault,
                       const struct cg_suspects *suspects)
{
    /* By NV_PFAULT_ACCESS_TYPE; the rest are by physical address, which no kernel has. */
    static const char *const kinds[] = {"read", "write", "atomic", "prefetch", "atomic"};
    const struct cg_kernel *kernel = suspects->count == 1 ? kernel_of(suspects->items) : NULL;
    cJSON *json = cg_json_member(error, "access");

    cg_json_set(json, "page", cg_json_hex(fault->address - fault->address % PAGE_BYTES));
    cg_json_set(json, "kind",
                cg_json_string(fault->access < CG_COUNT(kinds) ? kinds[fault->access] : "other"));
    if (kernel && fault->address < NEAR_NULL &&
        !cg_code_find(kernel, cg_now() + LONGEST_SEARCH, &faulting_code))
        faulting_code = (struct cg_code){0};
}

static cJSON *limits_json(const struct cg_context *dead)
{
    const struct cg_device *device = cg_device(dead->device);
    cJSON *json = cg_json_object();

    if (dead->stack_bytes)
        cg_json_set(json, "stack_bytes", cg_json_unsigned(dead->stack_bytes));
    if (dead->heap_bytes)
        cg_json_set(json, "heap_bytes", cg_json_unsigned(dead->heap_bytes));
    if (device && device->most_shared_bytes)
        cg_json_set(json, "shared_bytes", cg_json_signed(device->most_shared_bytes));
    return json;
}

static bool is_about_an_address(int code)
{
    return code == CUDA_ERROR_ILLEGAL_ADDRESS || code == CUDA_ERROR_MISALIGNED_ADDRESS ||
           code == CUDA_ERROR_INVALID_ADDRESS_SPACE;
}

/* Returns why something is missing, or NULL. */
static const char *ask_hardware(cJSON *error, int code, const struct cg_context *dead,
                                struct cg_suspects *suspects)
{
    struct cg_hardware_fault fault;
    const char *problem = cg_debuggers_take_fault(&fault);
    const char *kind = kind_of(&fault.sm, code);

    if (kind) {
        cJSON *json = exception_json(kind, &fault.sm, instruction_at(fault.sm.pc),
                                     dead ? dead->stack_bytes : 0);

        if (fault.sm.pc)
            locate(json, fault.sm.pc, dead, suspects);
        cg_json_set(error, "exception", json);
    } else if (fault.has_page && is_about_an_address(code)) {
        add_access(error, &fault.page, suspects);
    } else if (!problem && is_about_an_address(code)) {
        problem = "The driver recorded no address for this fault.";
    }
    return problem;
}

cJSON *cg_driver_describe(cJSON *error, int code, const struct cg_context *dead,
                          struct cg_suspects *suspects)
{
    const char *problem = cg_ioctls_problem();

    faulting_code = (struct cg_code){0};
    if (cg_code_is_trap(code))
        cg_json_set(error, "assertion", cg_assertion_take());
    if (dead)
        cg_json_set(error, "limits", limits_json(dead));
    if (!problem)
        problem = ask_hardware(error, code, dead, suspects);
    if (problem)
        cg_json_set(cg_json_set(error, "internals", cg_json_object()), "problem",
                    cg_json_string(problem));
    return error;
}

const char *cg_driver_rehearse(uint64_t address, void *to, size_t size)
{
    const char *problem = cg_ioctls_problem();

    if (!problem && size)
        problem = cg_debuggers_take_fault(&(struct cg_hardware_fault){0});
    return problem ? problem : cg_driver_read(address, to, size);
}
