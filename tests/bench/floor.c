/*
 * Preloaded in place of cudaguard: it makes only the driver calls by which a mode follows kernels
 * and graphs, and keeps nothing. No tuning of the rest can make that mode cheaper than this.
 * BENCH_FLOOR is `record` or `block`. It serves the timed workloads, which have one context.
 */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/generated/driver.h"

#ifdef __x86_64__
#define FIRST_GLIBC "GLIBC_2.2.5"
#else
#define FIRST_GLIBC "GLIBC_2.17"
#endif
#define LAUNCHES_PER_BREADCRUMB 64
#define WRAPPED(X)                                                                                 \
    X(cuGetProcAddress, cuGetProcAddress_v2)                                                       \
    X(cuLaunchKernel, cuLaunchKernel)                                                              \
    X(cuLaunchKernelEx, cuLaunchKernelEx)                                                          \
    X(cuGraphLaunch, cuGraphLaunch)                                                                \
    X(cuStreamBeginCapture, cuStreamBeginCapture_v2)                                               \
    X(cuStreamEndCapture, cuStreamEndCapture)
#define CALLED(X)                                                                                  \
    X(cuEventCreate) X(cuEventRecord) X(cuMemHostAlloc) X(cuStreamQuery) X(cuStreamWriteValue32_v2)

#define DECLARE(name) static __typeof__(name) *real_##name;
#define DECLARE_WRAPPED(short_name, name) DECLARE(name)
WRAPPED(DECLARE_WRAPPED)
CALLED(DECLARE)

/* The worker reads it, to show that no route to the GPU was missed. */
atomic_ulong bench_floor_launches;

static bool is_blocking;
static atomic_bool is_capturing;
static _Thread_local CUevent event;
static _Thread_local void *word;

static void *(*real_dlsym(void))(void *, const char *)
{
    static void *found;

    if (!found)
        found = dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC);
    return found;
}

/* A call that failed would be a quick one. */
static void require(CUresult result)
{
    if (result == CUDA_SUCCESS)
        return;
    fprintf(stderr, "floor: a driver call failed with %d\n", result);
    abort();
}

static void write_breadcrumb(CUstream stream)
{
    require(real_cuStreamWriteValue32_v2(stream, (uintptr_t)word, bench_floor_launches, 0));
}

static void before(CUstream stream)
{
    if (is_capturing)
        return;
    if (!event) {
        require(real_cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
        require(real_cuMemHostAlloc(&word, sizeof(uint32_t), CU_MEMHOSTALLOC_DEVICEMAP));
    }
    if (++bench_floor_launches % LAUNCHES_PER_BREADCRUMB == 0 || is_blocking)
        write_breadcrumb(stream);
}

static CUresult after(CUstream stream, bool is_kernel, CUresult result)
{
    if (is_capturing || result != CUDA_SUCCESS)
        return result;
    if (is_blocking) {
        do
            result = real_cuStreamQuery(stream);
        while (result == CUDA_ERROR_NOT_READY);
    } else if (is_kernel) {
        require(real_cuEventRecord(event, stream));
    } else {
        write_breadcrumb(stream);
    }
    return result;
}

static CUresult our_cuLaunchKernel(CUfunction function, uint32_t grid_x, uint32_t grid_y,
                                   uint32_t grid_z, uint32_t block_x, uint32_t block_y,
                                   uint32_t block_z, uint32_t shared, CUstream stream,
                                   void **parameters, void **extra)
{
    before(stream);
    return after(stream, true,
                 real_cuLaunchKernel(function, grid_x, grid_y, grid_z, block_x, block_y, block_z,
                                     shared, stream, parameters, extra));
}

static CUresult our_cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function,
                                     void **parameters, void **extra)
{
    before(config->hStream);
    return after(config->hStream, true, real_cuLaunchKernelEx(config, function, parameters, extra));
}

static CUresult our_cuGraphLaunch(CUgraphExec graph, CUstream stream)
{
    before(stream);
    return after(stream, false, real_cuGraphLaunch(graph, stream));
}

static CUresult our_cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode)
{
    is_capturing = true;
    return real_cuStreamBeginCapture_v2(stream, mode);
}

static CUresult our_cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
    is_capturing = false;
    return real_cuStreamEndCapture(stream, graph);
}

static void *substitute(const char *asked, void *found);

static CUresult our_cuGetProcAddress_v2(const char *name, void **function, int32_t version,
                                        uint64_t flags, CUdriverProcAddressQueryResult *status)
{
    /* Older versions of a name have other parameters. */
    bool is_old = (strcmp(name, "cuGetProcAddress") == 0 && version < 12000) ||
                  (strcmp(name, "cuStreamBeginCapture") == 0 && version < 10010);
    CUresult result = real_cuGetProcAddress_v2(name, function, version, flags, status);

    if (!result && !is_old && flags != CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
        *function = substitute(name, *function);
    return result;
}

static void load_driver(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    const char *mode = getenv("BENCH_FLOOR");

#define LOAD(name) real_##name = real_dlsym()(driver, #name);
    CALLED(LOAD)
    is_blocking = mode && strcmp(mode, "block") == 0;
}

static void *substitute(const char *asked, void *found)
{
#define SUBSTITUTE(short_name, name)                                                               \
    if (found && (strcmp(asked, #short_name) == 0 || strcmp(asked, #name) == 0)) {                 \
        if (!real_##name) {                                                                        \
            load_driver();                                                                         \
            real_##name = found;                                                                   \
        }                                                                                          \
        return our_##name;                                                                         \
    }
    WRAPPED(SUBSTITUTE)
    return found;
}

void *dlsym(void *handle, const char *name)
{
    /* A jump, when optimised: glibc takes the scope of RTLD_NEXT from the return address. */
    if (strncmp(name, "cu", 2) != 0 || strcmp(name, "cuGetProcAddress") == 0)
        return real_dlsym()(handle, name);
    return substitute(name, real_dlsym()(handle, name));
}
