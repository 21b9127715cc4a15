#include "replayer/gpu.h"

#include <dlfcn.h>
#include <strings.h>

#include "base/options.h"
#include "preload/driver/ioctls.h"
#include "replayer/ending.h"

static void *driver;

void *cg_gpu_function(const char *name)
{
    return dlsym(driver, name);
}

const char *cg_gpu_error_name(CUresult status)
{
    const char *name = NULL;

    CG_TRY(cuGetErrorName, status, &name);
    return name ? name : "an unknown error";
}

void cg_gpu_check(const char *function, CUresult status)
{
    if (status == CUDA_ERROR_OUT_OF_MEMORY)
        cg_give_up(CG_REPLAY_GPU_TAKEN, "the GPU has too little free memory");
    if (status == CUDA_ERROR_DEVICE_UNAVAILABLE)
        cg_give_up(CG_REPLAY_GPU_TAKEN, "the GPU admits no further process");
    if (status == CUDA_ERROR_NO_DEVICE)
        cg_give_up(CG_REPLAY_FAILED, "there is no GPU");
    if (status != CUDA_SUCCESS)
        cg_give_up(CG_REPLAY_FAILED, "%s failed with %s", function, cg_gpu_error_name(status));
}

static CUdevice choose(const struct cg_order *order, const struct cg_bundle *bundle)
{
    int count = 0;
    int major = 0;
    int minor = 0;

    CG_MUST(cuDeviceGetCount, &count);
    for (int i = 0; i < count; i++) {
        char bus[sizeof order->gpu] = "";
        CUdevice device = 0;

        CG_MUST(cuDeviceGet, &device, i);
        CG_TRY(cuDeviceGetPCIBusId, bus, sizeof bus - 1, device);
        if (order->gpu[0] && strcasecmp(bus, order->gpu) != 0)
            continue;
        CG_MUST(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
        CG_MUST(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
        /* A rebuilt kernel may suit any GPU, but one like the first is the fairer test. */
        if ((major == bundle->gpu.major && minor == bundle->gpu.minor) ||
            (order->image[0] && i == count - 1))
            return device;
    }
    if (!major)
        cg_give_up(CG_REPLAY_FAILED, "the GPU is not visible to a new process");
    cg_give_up(CG_REPLAY_FAILED,
               "it is for another architecture: it was made on sm_%d%d (%.64s), and this GPU is "
               "sm_%d%d",
               bundle->gpu.major, bundle->gpu.minor, bundle->gpu.name, major, minor);
}

static void set_limit(CUlimit limit, uint64_t bytes)
{
    size_t now = 0;

    if (bytes && (CG_TRY(cuCtxGetLimit, &now, limit) != CUDA_SUCCESS || now != bytes))
        CG_MUST(cuCtxSetLimit, limit, bytes);
}

void cg_gpu_load_driver(const struct cg_order *order)
{
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver)
        cg_give_up(CG_REPLAY_FAILED, "NVIDIA's driver was not found: %s", dlerror());
    cg_options.internals = order->uses_internals;
    if (order->uses_internals)
        cg_ioctls_watch();
}

CUdevice cg_gpu_open(const struct cg_order *order, const struct cg_bundle *bundle)
{
    CUcontext context = NULL;
    CUdevice device = choose(order, bundle);

    CG_MUST(cuDevicePrimaryCtxRetain, &context, device);
    CG_MUST(cuCtxSetCurrent, context);
    set_limit(CU_LIMIT_STACK_SIZE, bundle->stack_bytes);
    set_limit(CU_LIMIT_MALLOC_HEAP_SIZE, bundle->heap_bytes);
    return device;
}
