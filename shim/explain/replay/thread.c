#include "explain/replay/thread.h"

#include <string.h>

#include "api/trap.h"
#include "base/instruction.h"

/* Before it, a global address can have a part in a uniform register, which is not decoded. */
#define PLAIN_ADDRESS_ARCHITECTURE 80
/* Above these bits a shared address says which block of a cluster it is in. */
#define SHARED_OFFSET_MASK 0xffffff

/* How surely a lane is one that failed. */
enum guilt { NONE, HAS_BAD_ADDRESS, HAS_THE_ADDRESS };

static bool is_in(const struct cg_instruction *instruction, const char *space)
{
    return instruction->space && strcmp(instruction->space, space) == 0;
}

static bool is_windowed(const struct cg_instruction *instruction)
{
    return is_in(instruction, "shared") || is_in(instruction, "local");
}

static bool executes(const struct cg_lane *lane, const struct cg_operands *operands)
{
    return lane->is_active &&
           (operands->predicate == CG_ALWAYS ||
            cg_word_at(lane->predicates, operands->predicate)) != operands->is_negated;
}

static uint64_t address_of(const struct cg_warp *warp, const struct cg_lane *lane,
                           const struct cg_instruction *instruction,
                           const struct cg_operands *operands)
{
    uint64_t low = cg_word_at(lane->registers, operands->base);

    if (is_windowed(instruction))
        return (low * operands->scale + cg_word_at(warp->uniform_registers, operands->uniform) +
                (uint64_t)operands->offset) &
               SHARED_OFFSET_MASK;
    return ((uint64_t)cg_word_at(lane->registers, operands->base + 1) << 32 | low) +
           (uint64_t)operands->offset;
}

static enum guilt guilt_of(uint64_t address, const struct cg_instruction *instruction,
                           const struct cg_failed_instruction *failed)
{
    struct cg_fault fault = failed->fault;

    if (is_windowed(instruction))
        fault.start &= SHARED_OFFSET_MASK;
    if (cg_fault_holds(fault, address))
        return HAS_THE_ADDRESS;
    if (failed->code.architecture < PLAIN_ADDRESS_ARCHITECTURE)
        return NONE;
    if (fault.code == CUDA_ERROR_MISALIGNED_ADDRESS)
        return instruction->bytes && address % instruction->bytes ? HAS_BAD_ADDRESS : NONE;
    return is_in(instruction, "global") && !cg_bundle_range_at(failed->bundle, address)
               ? HAS_BAD_ADDRESS
               : NONE;
}

struct cg_failed_thread cg_failed_thread(const struct cg_core_dump *dump,
                                         const struct cg_failed_instruction *failed)
{
    struct cg_instruction instruction = cg_instruction_decode(failed->code.bytes);
    struct cg_operands operands = cg_instruction_operands(failed->code.bytes);
    /* These stop all the lanes that reach them, at once. */
    bool is_trap = cg_code_is_trap(failed->fault.code);
    struct cg_failed_thread found = {0};
    enum guilt most = NONE;

    for (const struct cg_warp *warp = dump->warps; warp < dump->warps + dump->warp_count; warp++) {
        if (warp->pc != failed->pc)
            continue;
        found.warp = found.warp ? found.warp : warp;
        for (const struct cg_lane *lane = warp->lanes; lane < warp->lanes + CG_WARP_LANES; lane++) {
            if (!executes(lane, &operands))
                continue;
            if (!instruction.operation && is_trap)
                return (struct cg_failed_thread){.warp = warp, .lane = lane};
            if (!instruction.operation || !lane->registers.size)
                continue;

            uint64_t address = address_of(warp, lane, &instruction, &operands);
            enum guilt guilt = guilt_of(address, &instruction, failed);
            if (guilt > most) {
                most = guilt;
                found =
                    (struct cg_failed_thread){warp, lane, true, address, guilt == HAS_THE_ADDRESS};
            }
        }
    }
    return found;
}
