#include "base/instruction.h"

#include <string.h>

#include "base/util.h"

#define OPCODE_MASK 0x1ff
/* With the bits that say which operands it has. */
#define FORM_MASK 0xfff
#define PLAIN_LOCAL_STORE 0x387
#define BASE_REGISTER_BYTE 3
#define STACK_POINTER 1
#define WIDTH_BYTE 9
#define NO_REGISTER 255

static const struct {
    uint16_t opcode;
    bool has_width;
    const char *space;
    const char *operation;
} opcodes[] = {
    {0x180, true, NULL, "read"},        /* LD */
    {0x185, true, NULL, "write"},       /* ST */
    {0x181, true, "global", "read"},    /* LDG */
    {0x186, true, "global", "write"},   /* STG */
    {0x183, true, "local", "read"},     /* LDL */
    {0x187, true, "local", "write"},    /* STL */
    {0x184, true, "shared", "read"},    /* LDS */
    {0x188, true, "shared", "write"},   /* STS */
    {0x03b, false, "shared", "read"},   /* LDSM */
    {0x044, false, "shared", "write"},  /* STSM */
    {0x18a, false, NULL, "atomic"},     /* ATOM */
    {0x18b, false, NULL, "atomic"},     /* ATOM.CAS */
    {0x1a3, false, "global", "atomic"}, /* ATOMG of floats */
    {0x1a8, false, "global", "atomic"}, /* ATOMG */
    {0x1a9, false, "global", "atomic"}, /* ATOMG.CAS */
    {0x18e, false, "global", "atomic"}, /* RED */
    {0x1a6, false, "global", "atomic"}, /* RED of floats */
    {0x18c, false, "shared", "atomic"}, /* ATOMS */
    {0x18d, false, "shared", "atomic"}, /* ATOMS.CAS */
};

struct cg_instruction cg_instruction_decode(const uint8_t bits[CG_INSTRUCTION_BYTES])
{
    static const unsigned widths[] = {1, 1, 2, 2, 4, 8, 16, 0};
    unsigned form = (bits[0] | bits[1] << 8) & FORM_MASK;

    for (size_t i = 0; i < CG_COUNT(opcodes); i++)
        if (opcodes[i].opcode == (form & OPCODE_MASK))
            return (struct cg_instruction){
                opcodes[i].space, opcodes[i].operation,
                opcodes[i].has_width ? widths[bits[WIDTH_BYTE] >> 1 & 7] : 0,
                form == PLAIN_LOCAL_STORE && bits[BASE_REGISTER_BYTE] == STACK_POINTER};
    return (struct cg_instruction){0};
}

struct cg_operands cg_instruction_operands(const uint8_t bits[CG_INSTRUCTION_BYTES])
{
    static const unsigned scales[] = {1, 4, 8, 16};
    const char *operation = cg_instruction_decode(bits).operation;
    /* Where a load has its uniform register, the others have their data. */
    unsigned uniform = bits[operation && strcmp(operation, "read") == 0 ? 4 : 8];
    int64_t offset = bits[5] | bits[6] << 8 | bits[7] << 16;

    return (struct cg_operands){
        .predicate = bits[1] >> 4 & 7,
        .is_negated = bits[1] >> 7,
        .base = bits[BASE_REGISTER_BYTE],
        .offset = offset - (offset >> 23 << 24),
        .scale = scales[bits[WIDTH_BYTE] >> 6],
        .uniform = bits[11] & 8 ? uniform : NO_REGISTER,
    };
}
