#include "explain/replay/hold.h"

#include <string.h>

#include "base/instruction.h"
#include "base/util.h"

/* The encodings below were compared with the disassembler's for these. Turing has no padding. */
#define FIRST_ARCHITECTURE 80
#define LAST_ARCHITECTURE 121
#define HOPPER 90
#define FORM_MASK 0xfff
#define NOP 0x918
#define BRANCH 0x7947
/* Compilers end a function with a branch to itself, and at least eight instructions of padding. */
#define DETOUR 5
#define RESULT_REGISTER (UINT64_C(0xff) << 16)
#define NO_SCOREBOARDS (UINT64_C(0x3f) << 46)

struct word {
    uint64_t low, high;
};

/* MEMBAR.ALL.GPU waits for the access, and ERRBAR for its error. */
static const struct word barriers[] = {{0x7992, 0x000fec000000a000}, {0x79ab, 0x000fc00000000000}};

static struct word word_at(struct cg_code code, uint64_t offset)
{
    struct word word;

    memcpy(&word, code.bytes + offset, sizeof word);
    return word;
}

static uint64_t put(struct cg_code code, uint64_t offset, struct word word)
{
    memcpy(code.bytes + offset, &word, sizeof word);
    return offset + sizeof word;
}

static void put_branch(struct cg_code code, uint64_t from, uint64_t to)
{
    uint64_t distance = to - from - CG_INSTRUCTION_BYTES;
    uint64_t field = code.architecture < HOPPER
                         ? distance << 32
                         : (distance >> 2 & 0xff) << 16 | distance >> 10 << 34;

    put(code, from, (struct word){BRANCH | field, 0x000fea0003800000 | (to > from ? 0 : 0x3ffff)});
}

static bool is_padding(struct cg_code code, uint64_t offset)
{
    while (offset < code.size && (word_at(code, offset).low & FORM_MASK) == NOP)
        offset += CG_INSTRUCTION_BYTES;
    return offset == code.size;
}

uint64_t cg_hold_at(struct cg_code code, uint64_t offset)
{
    /* Two more are left at the end, since the GPU fetches ahead. */
    size_t room = (size_t)(DETOUR + 2) * CG_INSTRUCTION_BYTES;
    uint64_t detour = code.size - room;

    if (code.architecture < FIRST_ARCHITECTURE || code.architecture > LAST_ARCHITECTURE ||
        code.size < room || (code.size | offset) % CG_INSTRUCTION_BYTES || offset >= detour ||
        !is_padding(code, detour))
        return 0;

    struct cg_instruction access = cg_instruction_decode(code.bytes + offset);
    if (!access.operation)
        return 0;

    /* A load may overwrite its own address, so one that drops its result goes first. */
    bool is_load = access.bytes && strcmp(access.operation, "read") == 0;
    struct word original = word_at(code, offset);
    struct word trial = {original.low | RESULT_REGISTER, original.high | NO_SCOREBOARDS};
    uint64_t at = put(code, detour, is_load ? trial : original);

    for (size_t i = 0; i < CG_COUNT(barriers); i++)
        at = put(code, at, barriers[i]);
    if (is_load)
        at = put(code, at, original);
    put_branch(code, at, offset + CG_INSTRUCTION_BYTES);
    put_branch(code, offset, detour);
    return detour;
}
