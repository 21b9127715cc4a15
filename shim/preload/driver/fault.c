#include "preload/driver/fault.h"

#include <string.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/options.h"
#include "preload/driver/assertion.h"
#include "preload/driver/debuggers.h"
#include "preload/driver/ioctls.h"
#include "preload/driver/memory.h"
#include "preload/host/process.h"
#include "preload/state/devices.h"

#define LONGEST_SEARCH (500 * CG_MILLISECOND)
/* An access below this is through NULL, which may have come from the device's malloc. */
#define NEAR_NULL (1 << 20)
#define OPCODE_MASK 0x1ff

/* The low bits of an SM's warp status, each with the error that CUDA makes of it. */
static const struct exception {
    uint32_t status;
    int code;
    const char *kind;
} exceptions[] = {
    {0x05, CUDA_ERROR_INVALID_PC, "invalid-pc"},
    {0x09, CUDA_ERROR_ILLEGAL_INSTRUCTION, "illegal-instruction"},
    {0x0b, CUDA_ERROR_ILLEGAL_INSTRUCTION, "illegal-instruction"},
    {0x0e, CUDA_ERROR_ILLEGAL_ADDRESS, "out-of-range"},
    {0x0f, CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned"},
    {0x10, CUDA_ERROR_INVALID_ADDRESS_SPACE, "invalid-address-space"},
    {0x16, CUDA_ERROR_ILLEGAL_ADDRESS, "stack-overflow"},
};

/* The instructions that name their memory, by their low bits, which are alike from Volta on. */
static const struct instruction {
    uint16_t opcode;
    const char *space;
    const char *operation;
} instructions[] = {
    {0x180, NULL, "read"},       /* LD */
    {0x185, NULL, "write"},      /* ST */
    {0x181, "global", "read"},   /* LDG */
    {0x186, "global", "write"},  /* STG */
    {0x183, "local", "read"},    /* LDL */
    {0x187, "local", "write"},   /* STL */
    {0x184, "shared", "read"},   /* LDS */
    {0x03b, "shared", "read"},   /* LDSM */
    {0x188, "shared", "write"},  /* STS */
    {0x044, "shared", "write"},  /* STSM */
    {0x18c, "shared", "atomic"}, /* ATOMS */
    {0x18d, "shared", "atomic"}, /* ATOMS.CAS */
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
    const struct cg_launch *launch = suspect->node ? suspect->node->launch : suspect->call->launch;

    return launch ? launch->kernel : NULL;
}

/* Names the suspect whose code is the likest to that around `pc`, unless another's is as like. */
static void locate(cJSON *json, uint64_t pc, const struct cg_suspects *suspects)
{
    int64_t deadline = cg_now() + LONGEST_SEARCH;
    struct cg_map tried = {0};
    const char *name = NULL;
    size_t fewest = SIZE_MAX;
    uint64_t best_offset = 0;
    bool is_sure = true;

    for (size_t i = 0; i < suspects->count; i++) {
        const struct cg_kernel *kernel = kernel_of(&suspects->items[i]);
        struct cg_code code;
        uint64_t offset;
        size_t differences;

        if (!kernel || cg_map_get(&tried, kernel->handle))
            continue;
        cg_map_put(&tried, kernel->handle, json);
        if (!cg_code_find(kernel, deadline, &code) ||
            !cg_code_matches(&code, pc, &offset, &differences) || differences > fewest)
            continue;
        is_sure = differences < fewest || (is_sure && strcmp(name, kernel->name) == 0);
        name = kernel->name, fewest = differences, best_offset = offset, faulting_code = code;
    }
    cg_map_clear(&tried, NULL);
    if (!name || !is_sure || cg_now() >= deadline) {
        faulting_code = (struct cg_code){0};
        return;
    }
    cg_json_set(json, "kernel", cg_json_string(name));
    cg_json_set(json, "offset", cg_json_unsigned(best_offset));
}

static void decode(cJSON *json, uint64_t pc)
{
    uint16_t bits;

    if (cg_driver_read(pc, &bits, sizeof bits))
        return;
    for (size_t i = 0; i < CG_COUNT(instructions); i++) {
        if (instructions[i].opcode == (bits & OPCODE_MASK)) {
            cg_json_set(json, "space", cg_json_string(instructions[i].space));
            cg_json_set(json, "operation", cg_json_string(instructions[i].operation));
        }
    }
}

static cJSON *exception_json(const struct cg_rm_sm_error *sm, int code,
                             const struct cg_suspects *suspects)
{
    const struct exception *known = NULL;

    for (size_t i = 0; i < CG_COUNT(exceptions); i++)
        if (exceptions[i].status == sm->warp_status && exceptions[i].code == code)
            known = &exceptions[i];
    if (!known)
        return NULL;

    cJSON *json = cg_json_object();
    cg_json_set(json, "kind", cg_json_string(known->kind));
    if (sm->address)
        cg_json_set(json, "address", cg_json_hex(sm->address));
    if (sm->pc) {
        cg_json_set(json, "pc", cg_json_hex(sm->pc));
        decode(json, sm->pc);
        locate(json, sm->pc, suspects);
    }
    return json;
}

static cJSON *access_json(const struct cg_rm_mmu_fault *fault)
{
    /* By NV_PFAULT_ACCESS_TYPE; the rest are by physical address, which no kernel has. */
    static const char *const kinds[] = {"read", "write", "atomic", "prefetch", "atomic"};
    cJSON *json = cg_json_object();

    cg_json_set(json, "page", cg_json_hex(fault->address));
    cg_json_set(json, "kind",
                cg_json_string(fault->access < CG_COUNT(kinds) ? kinds[fault->access] : "other"));
    return json;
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
static const char *ask_hardware(cJSON *error, int code, const struct cg_suspects *suspects)
{
    struct cg_hardware_fault fault;
    const char *problem = cg_debuggers_take_fault(&fault);

    if (cg_json_set(error, "exception", exception_json(&fault.sm, code, suspects)))
        return problem;
    if (!is_about_an_address(code))
        return problem;
    if (!fault.has_page || code == CUDA_ERROR_MISALIGNED_ADDRESS)
        return problem ? problem : "The driver recorded no address for this fault.";

    const struct cg_kernel *kernel = suspects->count == 1 ? kernel_of(suspects->items) : NULL;
    cg_json_set(error, "access", access_json(&fault.page));
    if (kernel && fault.page.address < NEAR_NULL &&
        !cg_code_find(kernel, cg_now() + LONGEST_SEARCH, &faulting_code))
        faulting_code = (struct cg_code){0};
    return NULL;
}

cJSON *cg_driver_describe(cJSON *error, int code, const struct cg_context *dead,
                          const struct cg_suspects *suspects)
{
    const char *problem = cg_ioctls_problem();

    faulting_code = (struct cg_code){0};
    if (code == CUDA_ERROR_ASSERT)
        cg_json_set(error, "assertion", cg_assertion_take(dead ? dead->handle : NULL));
    if (dead)
        cg_json_set(error, "limits", limits_json(dead));
    if (!problem)
        problem = ask_hardware(error, code, suspects);
    if (problem)
        cg_json_set(cg_json_set(error, "internals", cg_json_object()), "problem",
                    cg_json_string(problem));
    return error;
}
