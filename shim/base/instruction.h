/* What a machine instruction does to memory. The fields used are alike from Turing to Blackwell. */
#ifndef CG_BASE_INSTRUCTION_H
#define CG_BASE_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

#define CG_INSTRUCTION_BYTES 16

/* What is unknown is NULL or 0. */
struct cg_instruction {
    const char *space;
    const char *operation;
    unsigned bytes;
    bool fills_frame; /* it stores at a fixed distance from the stack pointer */
};

struct cg_instruction cg_instruction_decode(const uint8_t bits[CG_INSTRUCTION_BYTES]);

#define CG_ALWAYS 7

/* Which lanes run an instruction, and for an access how its address is made. */
struct cg_operands {
    unsigned predicate; /* or CG_ALWAYS */
    bool is_negated;
    unsigned base; /* a register; for a global address, the first of a pair */
    int64_t offset;
    /* These two are for shared and local memory. A register past the last is zero. */
    unsigned scale;
    unsigned uniform;
};

struct cg_operands cg_instruction_operands(const uint8_t bits[CG_INSTRUCTION_BYTES]);

#endif
