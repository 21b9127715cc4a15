/* What libFuzzer calls and offers, and what the fuzzers share. */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition))
#define PICK(seed, array) (array)[(size_t)rand_r(seed) % CG_COUNT(array)]

_Noreturn void fuzz_fail(const char *condition);

/* The input as a string, for the caller to free. */
char *fuzz_string(const uint8_t *data, size_t size);

/* Gathers what is written to stdout and stderr. libFuzzer's own reports need -close_fd_mask=3. */
void fuzz_begin_listening(void);

/* Requires that it is valid UTF-8 with no control characters but line ends. */
void fuzz_require_printable_output(void);

/* For a custom mutator: puts `text` in the input's place if it fits. Returns the input's size. */
size_t fuzz_replace(uint8_t *data, size_t size, size_t room, const char *text);

#endif
