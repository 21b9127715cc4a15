// Features of the runtime that the frameworks' programs do not reach. Each prints a result.
#include <vector>

#include <cooperative_groups.h>
#include <thrust/device_vector.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include "../faults/scaffold.cuh"

__device__ int symbol;

__global__ void count_together(int *counter)
{
    atomicAdd(counter, 1);
    cooperative_groups::this_grid().sync();
    atomicAdd(counter + 1, *counter);
}

__global__ void count_down(cudaGraphConditionalHandle handle, int *counter)
{
    cudaGraphSetConditional(handle, ++*counter < 9);
}

__global__ void fetch_2d(cudaTextureObject_t texture, int *result)
{
    *result = tex2D<int>(texture, 32, 4);
}

static void cooperative(int *counter, cudaStream_t stream)
{
    int *pair = device_zeros<int>(2);
    void *arguments[] = {&pair};

    CHECK(cudaLaunchCooperativeKernel(count_together, 64, 32, arguments, 0, stream));
    CHECK(cudaMemcpyAsync(counter, pair + 1, sizeof(int), cudaMemcpyDefault, stream));
}

static void volumes(int *counter, cudaStream_t stream)
{
    cudaExtent bytes = {33 * sizeof(int), 5, 3}, elements = {33, 5, 3};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    cudaMemcpy3DParms in = {}, out = {};
    std::vector<int> values(33 * 5 * 3);

    CHECK(cudaMalloc3D(&in.srcPtr, bytes));
    CHECK(cudaMemset3D(in.srcPtr, 1, bytes));
    CHECK(cudaMalloc3DArray(&in.dstArray, &format, elements));
    in.extent = out.extent = elements;
    in.kind = out.kind = cudaMemcpyDefault;
    out.srcArray = in.dstArray;
    out.dstPtr = {values.data(), bytes.width, 33, 5};
    CHECK(cudaMemcpy3D(&in));
    CHECK(cudaMemcpy3D(&out));
    CHECK(cudaMemcpyAsync(counter, &values.back(), sizeof(int), cudaMemcpyDefault, stream));
    CHECK(cudaFreeArray(in.dstArray));
    CHECK(cudaFree(in.srcPtr.ptr));
}

static void pitched_texture(int *counter, cudaStream_t stream)
{
    cudaResourceDesc resource = {cudaResourceTypePitch2D};
    auto &plane = resource.res.pitch2D;
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;

    plane = {nullptr, cudaCreateChannelDesc<int>(), 33, 5};
    CHECK(cudaMallocPitch(&plane.devPtr, &plane.pitchInBytes, 33 * sizeof(int), 5));
    CHECK(cudaMemset2DAsync(plane.devPtr, plane.pitchInBytes, 2, 33 * sizeof(int), 5, stream));
    CHECK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    fetch_2d<<<1, 1, 0, stream>>>(texture, counter);
}

static void batches(int *counter, cudaStream_t stream)
{
    int *data = device_zeros<int>(8);
    void *to[] = {data + 6, data + 7};
    const void *from[] = {data, data};
    size_t sizes[] = {sizeof(int), sizeof(int)}, first = 0;
    cudaMemcpyAttributes order = {cudaMemcpySrcAccessOrderStream};
    cudaMemcpy3DBatchOp copy = {};

    innocent<<<1, 6, 0, stream>>>(data);
    CHECK(cudaMemcpyBatchAsync(to, from, sizes, 2, &order, &first, 1, stream));
    copy.src.type = copy.dst.type = cudaMemcpyOperandTypePointer;
    copy.src.op.ptr.ptr = data + 7;
    copy.dst.op.ptr.ptr = counter;
    copy.extent = {2, 2, 1};
    copy.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    CHECK(cudaMemcpy3DBatchAsync(1, &copy, 0, stream));
}

static void persisting_window(int *counter, cudaStream_t stream)
{
    cudaStreamAttrValue value = {};

    value.accessPolicyWindow = {device_zeros<char>(5000), 5000, 1, cudaAccessPropertyPersisting,
                                cudaAccessPropertyStreaming};
    CHECK(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value));
    innocent<<<1, 4, 0, stream>>>(counter);
}

static void host_memory(int *counter, cudaStream_t stream)
{
    int *managed;
    static int registered[1024];

    CHECK(cudaMallocManaged(&managed, sizeof(int)));
    CHECK(cudaHostRegister(registered, sizeof registered, cudaHostRegisterDefault));
    *managed = 1;
    CHECK(cudaMemPrefetchAsync(managed, sizeof(int), {cudaMemLocationTypeDevice, 0}, 0, stream));
    innocent<<<1, 2, 0, stream>>>(managed);
    CHECK(cudaMemcpyAsync(registered, managed, sizeof(int), cudaMemcpyDefault, stream));
    CHECK(cudaLaunchHostFunc(
        stream, [](void *) { registered[0] *= 5; }, nullptr));
    CHECK(cudaMemcpyToSymbolAsync(symbol, registered, sizeof(int), 0, cudaMemcpyDefault, stream));
    CHECK(cudaMemcpyFromSymbolAsync(counter, symbol, sizeof(int), 0, cudaMemcpyDefault, stream));
}

static void looping_graph(int *counter, cudaStream_t stream)
{
    cudaGraphNodeParams loop = {cudaGraphNodeTypeConditional};
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t executable;

    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1,
                                           cudaGraphCondAssignDefault));
    loop.conditional.type = cudaGraphCondTypeWhile;
    loop.conditional.size = 1;
    CHECK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
    CHECK(cudaStreamBeginCaptureToGraph(stream, loop.conditional.phGraph_out[0], nullptr, nullptr,
                                        0, cudaStreamCaptureModeGlobal));
    count_down<<<1, 1, 0, stream>>>(loop.conditional.handle, counter);
    CHECK(cudaStreamEndCapture(stream, nullptr));
    CHECK(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphLaunch(executable, stream));
}

// The graph allocates, and the program frees.
static void graph_memory(int *counter, cudaStream_t stream)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    int *made;

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMallocAsync(&made, 100, stream));
    CHECK(cudaMemsetAsync(made, 3, 100, stream));
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    for (int i = 0; i < 3; i++) {
        CHECK(cudaGraphLaunch(executable, stream));
        CHECK(cudaMemcpyAsync(counter, made, sizeof(int), cudaMemcpyDefault, stream));
        CHECK(cudaFreeAsync(made, stream));
    }
}

static void batched_prefetch(int *counter, cudaStream_t stream)
{
#if CUDART_VERSION >= 13000
    void *managed;
    size_t size = 2 << 20, first = 0;
    cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0};

    CHECK(cudaMallocManaged(&managed, size));
    CHECK(cudaMemDiscardBatchAsync(&managed, &size, 1, 0, stream));
    CHECK(cudaMemDiscardAndPrefetchBatchAsync(&managed, &size, 1, &gpu, &first, 1, 0, stream));
    CHECK(cudaMemsetAsync(managed, 5, size, stream));
    CHECK(cudaMemPrefetchBatchAsync(&managed, &size, 1, &gpu, &first, 1, 0, stream));
    CHECK(cudaMemcpyAsync(counter, managed, sizeof(int), cudaMemcpyDefault, stream));
#endif
}

static void sorting(int *counter, cudaStream_t)
{
    thrust::device_vector<short> keys(30'001);

    thrust::sequence(keys.rbegin(), keys.rend());
    thrust::sort(keys.begin(), keys.end());

    int middle = keys[12'345];
    CHECK(cudaMemcpy(counter, &middle, sizeof middle, cudaMemcpyDefault));
}

int main()
{
    for (auto feature : {cooperative, volumes, pitched_texture, batches, persisting_window,
                         host_memory, looping_graph, graph_memory, batched_prefetch, sorting}) {
        int *counter = device_zeros<int>(1);

        feature(counter, independent_stream());
        CHECK(cudaGetLastError());
        printf("%d\n", read_back(counter));
    }
}
