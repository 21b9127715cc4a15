/*
 * Kernels' machine code. libcuda keeps each module's cubin, unpacked or compiled from PTX.
 * Nothing is assumed about where: it is searched for, and checked.
 */
#ifndef CG_DRIVER_CODE_H
#define CG_DRIVER_CODE_H

#include "preload/state/kernel.h"

/* Addresses in host memory. */
struct cg_code {
    const char *kernel; /* its name, for as long as the kernel lives */
    uint64_t image;
    uint64_t image_size;
    uint64_t text; /* the kernel's section */
    uint64_t text_size;
};

/* A cubin that has this kernel. False if none is found by the deadline. */
bool cg_code_find(const struct cg_kernel *kernel, int64_t deadline, struct cg_code *code);

/*
 * Whether this is the code that the GPU has around `pc`. If so, gives the offset of `pc` in it, and
 * how many instructions differ, as those do that the driver has relocated.
 */
bool cg_code_matches(const struct cg_code *code, uint64_t pc, uint64_t *offset,
                     size_t *differences);

#endif
