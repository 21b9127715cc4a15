/* The driver, which is loaded at run time, and a context on the right GPU. */
#ifndef CG_REPLAYER_GPU_H
#define CG_REPLAYER_GPU_H

#include "api/generated/driver.h"
#include "bundle/bundle.h"
#include "replay/order.h"

/* Calls a function of the driver. One that it lacks gives CUDA_ERROR_NOT_SUPPORTED. */
#define CG_TRY(name, ...)                                                                          \
    (cg_gpu_function(#name) ? ((__typeof__(name) *)cg_gpu_function(#name))(__VA_ARGS__)            \
                            : CUDA_ERROR_NOT_SUPPORTED)

/* The same, but a failure ends the replay. */
#define CG_MUST(name, ...) cg_gpu_check(#name, CG_TRY(name, __VA_ARGS__))

void *cg_gpu_function(const char *name);
void cg_gpu_check(const char *function, CUresult status);
const char *cg_gpu_error_name(CUresult status);

void cg_gpu_load_driver(const struct cg_order *order);

/* Makes a context current, with the limits that the launch had. */
CUdevice cg_gpu_open(const struct cg_order *order, const struct cg_bundle *bundle);

#endif
