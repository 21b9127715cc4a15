/* What a machine instruction does to memory. The fields used are alike from Turing to Blackwell. */
#ifndef CG_DRIVER_INSTRUCTION_H
#define CG_DRIVER_INSTRUCTION_H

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

#endif
