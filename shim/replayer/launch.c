#include "replayer/launch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "preload/driver/debuggers.h"
#include "preload/driver/ioctls.h"
#include "replay/debugger.h"
#include "replayer/ending.h"

/* A core dump reads every lane of each SM that has faulted, which takes up to a second an SM. */
#define MOST_THREADS_ON_ALL_SMS 4096
#define FEW_SMS 2
#define FEW_SMS_FOR_CLUSTERS 8
#define FEW_THREADS_ON_AN_SM 384
/* The driver keeps this much shared memory for each block. */
#define RESERVED_SHARED_BYTES 1024
/* After a lone write, the wait can end before the driver has begun its dump. */
#define DUMP_DELAY (200 * CG_MILLISECOND)

static CUresult launch(CUfunction function, CUstream stream, uint32_t shared_bytes,
                       const struct cg_bundle *bundle)
{
    CUlaunchAttribute attributes[CG_BUNDLE_MOST_ATTRIBUTES] = {0};
    CUlaunchConfig config = {bundle->grid[0],  bundle->grid[1],
                             bundle->grid[2],  bundle->block[0],
                             bundle->block[1], bundle->block[2],
                             shared_bytes,     stream,
                             attributes,       (uint32_t)bundle->launch_attributes.count};
    size_t size = bundle->param_bytes.size;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, bundle->param_bytes.data,
                     CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};

    for (size_t i = 0; i < config.numAttrs; i++) {
        const struct cg_bundle_attribute *saved = &bundle->launch_attributes.items[i];

        attributes[i].id = saved->id;
        memcpy(&attributes[i].value, saved->value, sizeof saved->value);
    }
    return CG_TRY(cuLaunchKernelEx, &config, function, NULL, size ? extra : NULL);
}

static uint32_t value_of(const struct cg_bundle_attributes *attributes, uint32_t id)
{
    for (size_t i = 0; i < attributes->count; i++)
        if (attributes->items[i].id == id)
            return attributes->items[i].value[0];
    return 0;
}

/* A stream on which the grid runs a few blocks at a time; NULL if that is needless or impossible.
 */
static CUstream narrow_stream(CUfunction function, CUdevice device, const struct cg_bundle *bundle)
{
    double threads = 1;
    int built_width = 0;
    CUdevResource all = {0};
    CUdevResource few = {0};
    uint32_t groups = 1;
    CUdevResourceDesc description = NULL;
    CUgreenCtx green = NULL;
    CUstream stream = NULL;

    for (int i = 0; i < 3; i++)
        threads *= (double)bundle->grid[i] * bundle->block[i];
    if (threads <= MOST_THREADS_ON_ALL_SMS ||
        value_of(&bundle->launch_attributes, CU_LAUNCH_ATTRIBUTE_COOPERATIVE))
        return NULL;
    CG_TRY(cuFuncGetAttribute, &built_width, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, function);

    bool has_clusters =
        built_width || value_of(&bundle->launch_attributes, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
    if (CG_TRY(cuDeviceGetDevResource, device, &all, CU_DEV_RESOURCE_TYPE_SM) ||
        CG_TRY(cuDevSmResourceSplitByCount, &few, &groups, &all, NULL,
               has_clusters ? 0 : CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING,
               has_clusters ? FEW_SMS_FOR_CLUSTERS : FEW_SMS) ||
        CG_TRY(cuDevResourceGenerateDesc, &description, &few, 1) ||
        CG_TRY(cuGreenCtxCreate, &green, description, device, CU_GREEN_CTX_DEFAULT_STREAM) ||
        CG_TRY(cuGreenCtxStreamCreate, &stream, green, CU_STREAM_NON_BLOCKING, 0))
        return NULL;
    return stream;
}

/* So much dynamic shared memory that few blocks fit on an SM, unless that could hide the fault. */
static uint32_t crowding_shared_bytes(CUfunction function, CUdevice device,
                                      const struct cg_bundle *bundle)
{
    uint64_t address = bundle->fault.address;
    /* The address of an overrun of shared memory is small, but not zero. */
    bool may_be_shared = bundle->fault.code == CUDA_ERROR_ILLEGAL_ADDRESS &&
                         (!bundle->fault.has_address || (address && address <= UINT32_MAX));
    uint64_t threads = (uint64_t)bundle->block[0] * bundle->block[1] * bundle->block[2];
    int blocks = (int)CG_MAX(FEW_THREADS_ON_AN_SM / CG_MAX(threads, 1), 1);
    int most = 0;
    int declared = 0;

    CG_TRY(cuDeviceGetAttribute, &most, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
           device);
    CG_TRY(cuFuncGetAttribute, &declared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function);

    int bytes = most / blocks - declared - RESERVED_SHARED_BYTES;
    if (may_be_shared || bytes <= (int64_t)bundle->shared_bytes ||
        CG_TRY(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
               bytes))
        return bundle->shared_bytes;
    return (uint32_t)bytes;
}

static CUresult wait_for(CUstream stream)
{
    CUresult status = stream ? CG_TRY(cuStreamSynchronize, stream) : CUDA_SUCCESS;

    return status ? status : CG_TRY(cuCtxSynchronize);
}

static bool has_dump(void)
{
    const char *path = getenv("CUDA_COREDUMP_FILE");
    struct stat status;

    return path && stat(path, &status) == 0 && status.st_size;
}

/* A wait for new work lasts for as long as a dump is being taken. */
static CUresult wait_for_dump(CUstream stream, CUdeviceptr scratch)
{
    CUresult status = CUDA_SUCCESS;
    bool is_last = false;

    for (int64_t end = cg_now() + DUMP_DELAY; !status && !is_last;) {
        is_last = has_dump() || cg_now() > end;
        cg_sleep(10 * CG_MILLISECOND);
        CG_TRY(cuMemsetD8Async, scratch, 0, 1, stream);
        status = wait_for(stream);
    }
    return status;
}

/* Having written a dump, the driver may keep the error to itself. */
static void note_fault(CUresult code)
{
    struct cg_hardware_fault fault = {0};

    cg_outcome->code = (int)code;
    cg_outcome->end = CG_REPLAY_FAULTED;
    if (!cg_ioctls_problem())
        cg_debuggers_take_fault(&fault);
    cg_outcome->page = fault.page.address - fault.page.address % CG_BUNDLE_PAGE;
    cg_outcome->has_page = fault.has_page;
    cg_outcome->exception_address = fault.sm.address;
}

static void start_clock(const struct cg_order *order)
{
    int64_t limit = cg_now() + order->time_limit;
    char lateness[64];

    snprintf(lateness, sizeof lateness, "the kernel still ran after %g s",
             (double)order->time_limit / CG_SECOND);
    if (order->time_limit && (!order->deadline || limit < order->deadline))
        cg_end_at(limit, lateness);
}

void cg_launch_and_wait(CUfunction function, CUdevice device, const struct cg_order *order,
                        const struct cg_bundle *bundle)
{
    CUstream stream = order->wants_core ? narrow_stream(function, device, bundle) : NULL;
    uint32_t shared_bytes =
        stream ? crowding_shared_bytes(function, device, bundle) : bundle->shared_bytes;
    CUdeviceptr scratch = 0;

    if (order->wants_core)
        CG_MUST(cuMemAlloc_v2, &scratch, 1);
    /* An error of the restoring must not pass for the kernel's. */
    CG_MUST(cuCtxSynchronize);
    start_clock(order);
    cg_outcome->was_launched = true;

    CUresult refusal = launch(function, stream, shared_bytes, bundle);
    if (refusal && stream && !wait_for(stream)) {
        stream = NULL;
        refusal = launch(function, stream, bundle->shared_bytes, bundle);
    }

    CUresult fault = wait_for(stream);
    if (!fault && !refusal && order->wants_core)
        fault = wait_for_dump(stream, scratch);
    if (fault || (order->wants_core && has_dump())) {
        note_fault(fault);
        return;
    }
    cg_outcome->was_launched = !refusal;
    cg_gpu_check("the launch", refusal);
    if (cg_is_debugged())
        cg_give_up(CG_REPLAY_FAILED, "no fault was seen, but cuda-gdb can swallow that of a "
                                     "kernel's last write; replay without a debugger to be sure");
    cg_outcome->end = CG_REPLAY_PASSED;
}
