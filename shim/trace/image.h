/* The code that the driver loads: a cubin, a fat binary or PTX. None comes with its size. */
#ifndef CG_TRACE_IMAGE_H
#define CG_TRACE_IMAGE_H

#include <stdbool.h>
#include <stdint.h>

/* What nvcc registers in place of a fat binary. */
struct cg_image_wrapper {
    uint32_t magic;
    uint32_t version;
    const void *image;
    const void *linked;
};

#define CG_IMAGE_WRAPPER_MAGIC 0x466243b1

/* By its own headers, reading no more than `room` bytes. 0 if it does not fit, or is a wrapper. */
uint64_t cg_image_size(const void *image, uint64_t room);

bool cg_image_is_cubin(const void *image, uint64_t room);

/*
 * The __device__ variables that kernels may change, as far as an uncompressed cubin names them.
 * Those that may start with an address, such as a function's, are left out.
 */
void cg_image_visit_variables(const void *image, uint64_t size,
                              void (*visit)(const char *name, void *context), void *context);

#endif
