/* The driver and its GPUs. No context is made here, so that a busy GPU is not disturbed. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/generated/driver.h"
#include "base/text.h"
#include "cli/doctor/checks.h"
#include "cli/home.h"

#define OLDEST_VERSION 12000

#define FUNCTIONS(X)                                                                               \
    X(cuDeviceGet)                                                                                 \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuDeviceGetCount)                                                                            \
    X(cuDeviceGetName)                                                                             \
    X(cuDeviceTotalMem_v2)                                                                         \
    X(cuDriverGetVersion)                                                                          \
    X(cuGetErrorName)                                                                              \
    X(cuInit)

#define DECLARE(name) __typeof__(name) *(name);
static struct {
    FUNCTIONS(DECLARE)
} driver;

static bool find_functions(void *handle)
{
    bool is_complete = true;

#define FIND(name) is_complete &= (driver.name = dlsym(handle, #name)) != NULL;
    FUNCTIONS(FIND)
    return is_complete;
}

static bool is_ours(void *function)
{
    Dl_info info;

    return function && dladdr(function, &info) && strstr(info.dli_fname, CG_LIBRARY_NAME);
}

/* The CUDA runtime finds the driver's functions in these two ways. */
static bool check_interception(void *handle)
{
    __typeof__(cuGetProcAddress_v2) *look_up = dlsym(handle, "cuGetProcAddress_v2");
    void *launch = NULL;

    if (look_up)
        look_up("cuLaunchKernel", &launch, OLDEST_VERSION, 0, NULL);
    if (is_ours(launch) && is_ours(dlsym(handle, "cuLaunchKernel")))
        return cg_doctor_row(CG_HEALTH_OK, "launches", "go through cudaguard");
    return cg_doctor_row(CG_HEALTH_NOTE, "launches",
                         "go to another library first; check with 'cudaguard run --require-cuda' "
                         "that they reach cudaguard");
}

static void describe_gpu(int index)
{
    struct cg_text memory = {0};
    char name[256] = "";
    CUdevice device = 0;
    size_t bytes = 0;
    int major = 0;
    int minor = 0;

    driver.cuDeviceGet(&device, index);
    driver.cuDeviceGetName(name, sizeof name - 1, device);
    driver.cuDeviceTotalMem_v2(&bytes, device);
    driver.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    driver.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    cg_text_size(&memory, (double)bytes);
    cg_doctor_row(CG_HEALTH_OK, "GPU", "%d: %s, %s, compute capability %d.%d", index, name,
                  cg_text_string(&memory), major, minor);
    cg_text_free(&memory);
}

static bool check_gpus(void)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    const char *name = NULL;
    CUresult status = driver.cuInit(0);
    int count = 0;

    if (!status)
        status = driver.cuDeviceGetCount(&count);
    for (int i = 0; i < count; i++)
        describe_gpu(i);
    if (visible)
        cg_doctor_row(CG_HEALTH_NOTE, "GPU", "CUDA_VISIBLE_DEVICES is '%s'", visible);
    if (count)
        return true;
    driver.cuGetErrorName(status, &name);
    return cg_doctor_row(CG_HEALTH_PROBLEM, "GPU", "none is usable: the driver answers %s (%d)",
                         name ? name : "an unknown error", (int)status);
}

bool cg_doctor_check_driver(bool is_preloaded, bool uses_gpu)
{
    void *handle = dlopen("libcuda.so.1", RTLD_NOW);
    int version = 0;

    if (!handle)
        return cg_doctor_row(CG_HEALTH_PROBLEM, "driver",
                             "%s. Install NVIDIA's driver, or give the container a GPU.",
                             dlerror());
    if (!find_functions(handle))
        return cg_doctor_row(CG_HEALTH_PROBLEM, "driver", "%s is not a whole CUDA driver",
                             cg_doctor_path_of(handle));
    driver.cuDriverGetVersion(&version);

    bool is_recent = version >= OLDEST_VERSION;
    cg_doctor_row(is_recent ? CG_HEALTH_OK : CG_HEALTH_PROBLEM, "driver", "CUDA %d.%d, %s%s",
                  version / 1000, version % 1000 / 10, cg_doctor_path_of(handle),
                  is_recent ? "" : "; cudaguard needs CUDA 12 or later");
    if (!check_gpus() || !is_recent)
        return false;
    if (is_preloaded)
        cg_doctor_check_internals(handle, uses_gpu);
    return !is_preloaded || check_interception(handle);
}
