/* Launches that were refused, by the driver or before they reached it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/generated/runtime.h"
#include "base/clock.h"
#include "preload/host/process.h"
#include "preload/rules/findings.h"
#include "preload/rules/launch.h"
#include "preload/state/devices.h"

#define NAME_LIMIT 100
#define NAME_BYTES 2048
#define MOST_THREADS 1024
#define SHARED_BYTES_WITHOUT_OPT_IN (48 << 10)

/* The same on every GPU that CUDA 12 supports. */
static const uint32_t grid_limits[3] = {INT32_MAX, 65535, 65535};
static const uint32_t block_limits[3] = {1024, 1024, 64};

struct attempt {
    struct cg_record *call;
    int status; /* the call's, or that of the load that left it without a kernel */
    char name[NAME_BYTES];
    bool has_shape;
    uint32_t grid[3];
    uint32_t block[3];
    uint64_t shared_bytes;
    bool is_on_stack; /* a runtime's launch function is among the callers */
};

/* The newest step of loading a kernel that failed. It has the name that the launch lacks. */
static CG_PROCESS_STATE struct cg_record *_Atomic failed_load;
/* The runtime's launch for which the driver's has spoken already. */
static CG_THREAD_STATE uint64_t explained_seq;

static cg_stack_namer name_stack;

void cg_launch_set_namer(cg_stack_namer namer)
{
    name_stack = namer;
}

void cg_launch_describe_kernel(struct cg_text *text, const char *name)
{
    cg_text_printf(text, "kernel ");
    cg_text_printable(text, name && *name ? name : "(unnamed)",
                      name && strncmp(name, "_Z", 2) == 0 ? SIZE_MAX : NAME_LIMIT);
}

static void set_name(struct attempt *attempt, const char *name)
{
    if (name)
        snprintf(attempt->name, sizeof attempt->name, "%s", name);
}

/* nvcc calls the stub of kernel _Z1fv __device_stub__Z1fv. */
static void read_frame(const char *function, void *context)
{
    static const char stub[] = "__device_stub_";
    struct attempt *attempt = context;
    const char *name = strstr(function, stub);

    if (name || strstr(function, "cudaLaunch") || strcmp(function, "__cudaGetKernel") == 0)
        attempt->is_on_stack = true;
    if (name && !attempt->name[0]) {
        name += strlen(stub);
        snprintf(attempt->name, sizeof attempt->name, "%.*s", (int)strcspn(name, "("), name);
    }
}

/* Naming takes a process, so a loop that tries out one kernel after another is named once. */
static void read_stack(struct attempt *attempt)
{
    static CG_THREAD_STATE cg_stack_id without_launch;
    struct cg_stacks stacks = attempt->call->stacks;

    if (name_stack && stacks.native != without_launch)
        name_stack(stacks.native, read_frame, attempt);
    if (!attempt->is_on_stack)
        without_launch = stacks.native;
}

static bool means_no_image(int status)
{
    return status == CUDA_ERROR_NO_BINARY_FOR_GPU || status == CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
}

static bool means_bad_handle(int status)
{
    return status == CUDA_ERROR_INVALID_HANDLE || status == cudaErrorInvalidDeviceFunction;
}

static void describe_architecture(struct cg_text *text, int index, int status)
{
    const struct cg_device *device = cg_device(index);

    if (status == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
        cg_text_printf(text, ": its PTX is too new for the driver, and");
    else
        cg_text_printf(text, ":");
    if (device)
        cg_text_printf(
            text, " it has no code for device %d (%s, sm_%d%d). Build it with -arch=sm_%d%d", index,
            device->name, device->major, device->minor, device->major, device->minor);
    else
        cg_text_printf(text, " it has no code for this GPU. Build it for the GPU's architecture");
}

static bool describe_excess(struct cg_text *text, const char *what, const uint32_t sizes[3],
                            const uint32_t limits[3])
{
    for (int i = 0; i < 3; i++) {
        if (sizes[i] > limits[i]) {
            cg_text_printf(text, ": %s.%c is %u, but the limit is %u. Spread the work otherwise",
                           what, 'x' + i, sizes[i], limits[i]);
            return true;
        }
    }
    return false;
}

/* Returns the rule that the shape breaks, or CG_RULE_TOTAL. */
static enum cg_rule describe_shape(struct cg_text *text, const struct attempt *attempt)
{
    const uint32_t *grid = attempt->grid;
    const uint32_t *block = attempt->block;

    if (!grid[0] || !grid[1] || !grid[2] || !block[0] || !block[1] || !block[2]) {
        cg_text_printf(text, ": it is empty. Skip the launch when there is no work");
        return CG_RULE_LAUNCH_REFUSED;
    }
    if (describe_excess(text, "block", block, block_limits) ||
        describe_excess(text, "grid", grid, grid_limits))
        return CG_RULE_LAUNCH_CONFIG;
    if (cg_keeps(CG_RULE_LAUNCH_CONFIG, block[0] * block[1] * block[2] <= MOST_THREADS))
        return CG_RULE_TOTAL;
    cg_text_printf(text, ": a block has %u threads, but the limit is %d. Use more, smaller blocks",
                   block[0] * block[1] * block[2], MOST_THREADS);
    return CG_RULE_LAUNCH_CONFIG;
}

static enum cg_rule describe_cause(struct cg_text *text, const struct attempt *attempt)
{
    int status = attempt->status;
    int current = cg_device_current();
    int of_stream = attempt->call->device;
    enum cg_rule rule;

    if (cg_breaks(CG_RULE_LAUNCH_NO_IMAGE, means_no_image(status))) {
        describe_architecture(text, of_stream >= 0 ? of_stream : current, status);
        return CG_RULE_LAUNCH_NO_IMAGE;
    }
    if (attempt->has_shape && (rule = describe_shape(text, attempt)) != CG_RULE_TOTAL)
        return rule;
    if (status == CUDA_ERROR_INVALID_HANDLE && current >= 0 && of_stream >= 0 &&
        cg_breaks(CG_RULE_LAUNCH_STREAM_DEVICE, current != of_stream)) {
        cg_text_printf(text,
                       ": its stream belongs to device %d, but device %d is current. Make device "
                       "%d current first",
                       of_stream, current, of_stream);
        return CG_RULE_LAUNCH_STREAM_DEVICE;
    }
    if (cg_breaks(CG_RULE_LAUNCH_BAD_HANDLE, means_bad_handle(status))) {
        cg_text_printf(text, ": the kernel or the stream is unknown, destroyed, or another "
                             "context's. Check which device is current");
        return CG_RULE_LAUNCH_BAD_HANDLE;
    }
    if (status == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES)
        cg_text_printf(text, ": a block needs more registers than the GPU has. Use smaller blocks");
    else if (status == CUDA_ERROR_INVALID_VALUE &&
             attempt->shared_bytes > SHARED_BYTES_WITHOUT_OPT_IN)
        cg_text_printf(text,
                       ": it asks for %lu bytes of shared memory, and the limit is %d unless "
                       "cudaFuncAttributeMaxDynamicSharedMemorySize raises it",
                       attempt->shared_bytes, SHARED_BYTES_WITHOUT_OPT_IN);
    return CG_RULE_LAUNCH_REFUSED;
}

static void flag(const struct attempt *attempt, bool is_proven)
{
    struct cg_record *call = attempt->call;
    const char *status = cg_status_name(call->function, call->status);
    struct cg_text text = {0};

    cg_launch_describe_kernel(&text, attempt->name);
    if (attempt->has_shape)
        cg_text_printf(&text, " with grid (%u,%u,%u) and block (%u,%u,%u)", attempt->grid[0],
                       attempt->grid[1], attempt->grid[2], attempt->block[0], attempt->block[1],
                       attempt->block[2]);
    cg_text_printf(&text, " failed with %s", status ? status : "an unknown error");

    enum cg_rule rule = describe_cause(&text, attempt);
    /* cuDNN and cuBLAS try kernels out, and have a status of their own for what matters. */
    cg_flag(call, is_proven && !cg_record_is_in_library(call) ? rule : CG_RULE_LAUNCH_REFUSED, "%s",
            cg_text_string(&text));
    cg_text_free(&text);
}

static void set_shape(struct attempt *attempt, const void *grid, const void *block, uint64_t shared)
{
    attempt->has_shape = grid && block;
    attempt->shared_bytes = shared;
    if (attempt->has_shape) {
        memcpy(attempt->grid, grid, sizeof attempt->grid);
        memcpy(attempt->block, block, sizeof attempt->block);
    }
}

static void explain_driver_launch(struct attempt *attempt)
{
    const struct cg_record *call = attempt->call;
    const struct cg_launch *launch = call->launch;

    if (launch)
        set_name(attempt, launch->kernel->name);
    if (launch &&
        (cg_role_index(call->function, CG_ROLE_GRID) >= 0 || cg_record_data(call, CG_ROLE_CONFIG)))
        set_shape(attempt, launch->grid, launch->block, launch->shared_bytes);
    if (call->enclosing)
        explained_seq = call->enclosing->seq;
    flag(attempt, true);
}

static void name_from_load(struct attempt *attempt, const struct cg_record *load)
{
    uint64_t handle = cg_record_arg(load, CG_ROLE_KERNEL);
    struct cg_launch *launch = handle ? cg_launch_new(handle) : NULL;

    set_name(attempt, launch ? launch->kernel->name : cg_record_data(load, CG_ROLE_NAME));
    cg_launch_free(launch);
}

static bool belong_together(const struct cg_record *load, const struct cg_record *call)
{
    return load && load->thread == call->thread && llabs(load->time - call->time) < CG_SECOND;
}

static void explain_runtime_launch(struct attempt *attempt)
{
    const struct cg_record *call = attempt->call;
    const cudaLaunchConfig_t *config = cg_record_data(call, CG_ROLE_CONFIG);
    struct cg_record *load = atomic_exchange(&failed_load, NULL);

    if (belong_together(load, call) &&
        (means_no_image(call->status) || means_bad_handle(call->status))) {
        name_from_load(attempt, load);
        attempt->status = load->status;
    }
    cg_record_release(load);
    cg_record_take_stacks(attempt->call);
    if (!attempt->name[0])
        read_stack(attempt);
    if (config)
        set_shape(attempt, &config->gridDim, &config->blockDim, config->dynamicSmemBytes);
    else
        set_shape(attempt, cg_record_data(call, CG_ROLE_GRID), cg_record_data(call, CG_ROLE_BLOCK),
                  cg_record_arg(call, CG_ROLE_SHARED_BYTES));
    flag(attempt, true);
}

/* Then the first launch loads every module in the program, also those meant for other GPUs. */
static bool loads_eagerly(void)
{
    const char *mode = getenv("CUDA_MODULE_LOADING");

    return mode && strcmp(mode, "EAGER") == 0;
}

/*
 * A static runtime that cannot load a kernel never calls the driver's launch. Libraries also load
 * kernels just to see which ones fit the GPU, and only the callers' names tell the two apart.
 */
static void explain_load(struct attempt *attempt)
{
    struct cg_record *call = attempt->call;
    struct cg_record *earlier = atomic_exchange(&failed_load, cg_record_retain(call));
    bool is_second_try = belong_together(earlier, call) && earlier->function != call->function &&
                         earlier->seq + 1 == call->seq;

    cg_record_release(earlier);
    if (call->enclosing || is_second_try)
        return;
    cg_record_take_stacks(call);

    struct cg_stacks stacks = call->stacks;
    if (cg_stack_passes_through(stacks.native, "libcudart"))
        return;
    name_from_load(attempt, call);
    read_stack(attempt);
    flag(attempt, attempt->is_on_stack && !loads_eagerly());
}

void cg_launch_explain_failure(struct cg_record *call)
{
    const struct cg_function *function = call->function;
    struct attempt attempt = {.call = call, .status = call->status};

    if (function->effect == CG_EFFECT_LAUNCH)
        explain_driver_launch(&attempt);
    else if (function->check == CG_CHECK_RUNTIME_LAUNCH && call->seq != explained_seq)
        explain_runtime_launch(&attempt);
    else if (function->check == CG_CHECK_KERNEL_LOAD && means_no_image(call->status))
        explain_load(&attempt);
}
