/*
 * Usage: growth CASE COUNT. Does one thing COUNT times over the fake driver, then prints the CPU
 * time that this thread took for each, in nanoseconds, and the peak resident size in KiB.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "api/generated/cudnn.h"
#include "api/generated/driver.h"

#define TRY(call) ((call) ? (fprintf(stderr, "%s failed\n", #call), exit(1)) : (void)0)
/* A real driver makes the host wait when its queue is full. */
#define QUEUE_LENGTH 512

static CUfunction nop;
static CUfunction three_buffers;
static CUstream stream;

static void launch(CUstream on)
{
    TRY(cuLaunchKernel(nop, 1, 1, 1, 1, 1, 1, 0, on, NULL, NULL));
}

static void launches(long count)
{
    for (long i = 1; i <= count; i++) {
        launch(stream);
        if (i % QUEUE_LENGTH == 0)
            TRY(cuStreamSynchronize(stream));
    }
}

/* The addresses come round again after `period` launches. */
static void launch_on_buffers(long count, long period)
{
    static CUdeviceptr buffers[64];
    CUdeviceptr rest[12] = {0};

    for (size_t i = 0; i < 64; i++)
        TRY(cuMemAlloc_v2(&buffers[i], 1 << 20));
    for (long i = 1; i <= count; i++) {
        long step = i % period;
        CUdeviceptr out = buffers[step % 64] + step / 64 % (1 << 20);

        rest[0] = buffers[step * 7 % 64];
        rest[1] = buffers[step * 11 % 64];
        TRY(cuLaunchKernel(three_buffers, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&out, rest},
                           NULL));
        if (i % QUEUE_LENGTH == 0)
            TRY(cuStreamSynchronize(stream));
    }
}

static void same_addresses(long count)
{
    launch_on_buffers(count, 1000);
}

static void new_addresses(long count)
{
    launch_on_buffers(count, count);
}

/* All are live at once, and are freed in a scattered order. */
static void allocations(long count)
{
    CUdeviceptr *addresses = calloc((size_t)count, sizeof *addresses);

    TRY(!addresses);
    for (long i = 0; i < count; i++)
        TRY(cuMemAlloc_v2(&addresses[i], 256));
    for (long i = 0; i < count; i++)
        TRY(cuMemFree_v2(addresses[i * 1000003 % count]));
    free(addresses);
}

static void graph_nodes(long count)
{
    CUgraph graph;
    CUgraphExec executable;

    TRY(cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (long i = 0; i < count; i++)
        launch(stream);
    TRY(cuStreamEndCapture(stream, &graph));
    TRY(cuGraphInstantiateWithFlags(&executable, graph, 0));
    TRY(cuGraphLaunch(executable, stream));
    TRY(cuStreamSynchronize(stream));
    TRY(cuGraphExecDestroy(executable));
    TRY(cuGraphDestroy(graph));
}

static void streams(long count)
{
    for (long i = 1; i <= count; i++) {
        CUstream passing;

        TRY(cuStreamCreate(&passing, CU_STREAM_NON_BLOCKING));
        launch(passing);
        TRY(cuStreamDestroy_v2(passing));
        if (i % 32 == 0)
            TRY(cuCtxSynchronize());
    }
}

static void descriptors(long count)
{
    for (long i = 0; i < count; i++) {
        cudnnTensorDescriptor_t tensor;

        TRY(cudnnCreateTensorDescriptor(&tensor));
        TRY(cudnnSetTensor4dDescriptor(tensor, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 2, 3, 4));
        TRY(cudnnDestroyTensorDescriptor(tensor));
    }
}

static void contexts(long count)
{
    for (long i = 0; i < count; i++) {
        CUcontext context;

        TRY(cuDevicePrimaryCtxReset_v2(0));
        TRY(cuDevicePrimaryCtxRetain(&context, 0));
        TRY(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    }
}

static double thread_time(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* getrusage would count the process that this one was forked from. */
static long peak_kib(void)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    long peak = 0;

    TRY(!status);
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            peak = strtol(line + 6, NULL, 10);
    fclose(status);
    return peak;
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(long count);
    } cases[] = {{"launches", launches},
                 {"allocations", allocations},
                 {"graph-nodes", graph_nodes},
                 {"streams", streams},
                 {"descriptors", descriptors},
                 {"contexts", contexts},
                 {"same-addresses", same_addresses},
                 {"new-addresses", new_addresses}};
    CUcontext context;
    CUmodule module;

    TRY(cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context));
    TRY(cuModuleLoadData(&module, "image") || cuModuleGetFunction(&nop, module, "fake_nop"));
    TRY(cuModuleGetFunction(&three_buffers, module, "fake_shaped_0_8_96"));
    TRY(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    for (size_t i = 0; count == 3 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(words[1], cases[i].name) != 0)
            continue;

        long times = strtol(words[2], NULL, 10);
        double start = thread_time();
        cases[i].run(times);
        printf("%.0f %ld\n", (thread_time() - start) / (double)times, peak_kib());
        return 0;
    }
    return 2;
}
