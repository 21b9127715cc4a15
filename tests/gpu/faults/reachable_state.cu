// Each case hides the offset that makes its kernel fault in another place, or loads its kernel in
// another way. A replay faults on the same page only if the bundle has that.
#include <cooperative_groups.h>

#include <fstream>
#include <sstream>
#include <string>

#include "scaffold.cuh"

using Offset = long long;

__constant__ Offset constant_offsets[4];
__device__ Offset *global_pointer;
__managed__ Offset managed_offset;

extern "C" __global__ void store_at(int *out, const Offset *offset)
{
    out[*offset] = 1;
}

__global__ void store_behind(int *out, Offset ***table)
{
    out[*table[3][1]] = 1;
}

__global__ void store_by_variables(int *out)
{
    out[constant_offsets[2] + *global_pointer + managed_offset] = 1;
}

__global__ void set_pointer(Offset *offset)
{
    global_pointer = offset;
}

__global__ void store_by_pointer(int *out)
{
    out[*global_pointer] = 1;
}

__global__ void store_past_cache(const int *cache, const Offset *offsets, int *out)
{
    out[cache[offsets[0]] + offsets[1]] = 1;
}

__global__ void store_after_grid(int *out, const Offset *offset)
{
    extern __shared__ Offset tile[];

    tile[8000] = *offset;
    cooperative_groups::this_grid().sync();
    out[tile[8000]] = 1;
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
__global__ void store_in_cluster(int *out, const Offset *offset)
{
    out[*offset / 4 * cooperative_groups::this_cluster().num_blocks()] = 1;
}

__global__ void store_by_tensor_map(int *out, const __grid_constant__ CUtensorMap map)
{
    __shared__ alignas(128) Offset tile[2];
    __shared__ alignas(8) unsigned long long barrier;
    unsigned to = __cvta_generic_to_shared(tile), at = __cvta_generic_to_shared(&barrier);

    asm volatile("{ .reg .pred done; mbarrier.init.shared.b64 [%1], 1; fence.proxy.async;"
                 "mbarrier.arrive.expect_tx.shared.b64 _, [%1], 16;"
                 "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%2, {0}], [%1];"
                 "mbarrier.try_wait.parity.shared.b64 done, [%1], 0, 100000000; }" ::"r"(to),
                 "r"(at), "l"(&map)
                 : "memory");
    spin(2);
    out[*static_cast<volatile Offset *>(tile)] = 1;
}
#else
__global__ void store_in_cluster(int *, const Offset *)
{
}
__global__ void store_by_tensor_map(int *, const __grid_constant__ CUtensorMap)
{
}
#endif

template <typename T> T *on_device(std::initializer_list<T> values)
{
    T *buffer = device_zeros<T>(values.size());
    CHECK(cudaMemcpy(buffer, values.begin(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return buffer;
}

void launch_cluster(int *out, const Offset *offset, cudaStream_t stream)
{
    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {4, 1, 1};
    cudaLaunchConfig_t config = {4, 1, 0, stream, &cluster, 1};
    CHECK(cudaLaunchKernelEx(&config, store_in_cluster, out, offset));
}

// The image is wiped, and its file removed, before the launch.
CUfunction load(const std::string &way, const char *path)
{
    std::stringstream content;
    content << std::ifstream(path).rdbuf();
    std::string image = content.str();
    CUmodule module;
    CUlibrary library;
    CUfunction function;

    std::ofstream("image") << image;
    if (way == "crowded")
        for (size_t bytes = 0; bytes < 8 << 20; bytes += image.size())
            DRIVER(cuLibraryLoadData, &library, image.data(), nullptr, nullptr, 0, nullptr, nullptr,
                   0);
    if (way == "file") {
        DRIVER(cuModuleLoad, &module, "image");
    } else if (way == "library") {
        DRIVER(cuLibraryLoadFromFile, &library, "image", nullptr, nullptr, 0, nullptr, nullptr, 0);
        DRIVER(cuLibraryGetModule, &module, library);
    } else if (way == "linked") {
        CUlinkState link;
        void *cubin;
        DRIVER(cuLinkCreate, 0, nullptr, nullptr, &link);
        DRIVER(cuLinkAddFile, link, CU_JIT_INPUT_PTX, "image", 0, nullptr, nullptr);
        DRIVER(cuLinkComplete, link, &cubin, nullptr);
        DRIVER(cuModuleLoadData, &module, cubin);
        DRIVER(cuLinkDestroy, link);
    } else {
        DRIVER(cuModuleLoadData, &module, image.data());
    }
    image.assign(image.size(), 0);
    remove("image");
    DRIVER(cuModuleGetFunction, &function, module, "store_at");
    return function;
}

int main(int argc, char **argv)
{
    std::string name = argv[1];
    int *out = device_zeros<int>(1);
    Offset *wild = on_device<Offset>({WILD_OFFSET, 0});
    Offset *host;
    void *params[] = {&out, &wild};

    if (argc > 2) {
        DRIVER(cuLaunchKernel, load(name, argv[2]), 1, 1, 1, 1, 1, 1, 0, nullptr, params, nullptr);
    } else if (name == "pointers") {
        store_behind<<<1, 1>>>(out,
                               on_device<Offset **>({0, 0, 0, on_device<Offset *>({0, wild})}));
    } else if (name == "variables") {
        Offset part = 1 << 20;
        CHECK(cudaMemcpyToSymbol(constant_offsets, &part, sizeof part, 2 * sizeof part));
        CHECK(cudaMemcpyToSymbol(global_pointer, &wild, sizeof wild));
        managed_offset = 1 << 24;
        store_by_variables<<<1, 1>>>(out);
    } else if (name == "variable-set-by-kernel") {
        set_pointer<<<1, 1>>>(wild);
        store_by_pointer<<<1, 1>>>(out);
    } else if (name == "pinned" || name == "managed") {
        CHECK(name == "pinned" ? cudaMallocHost(&host, 8) : cudaMallocManaged(&host, 8));
        *host = WILD_OFFSET;
        store_at<<<1, 1>>>(out, host);
    } else if (name == "managed-variable") {
        managed_offset = WILD_OFFSET;
        store_at<<<1, 1>>>(out, &managed_offset);
    } else if (name == "pool") {
        CHECK(cudaMallocAsync(&host, 8, 0));
        CHECK(cudaMemcpyAsync(host, wild, 8, cudaMemcpyDeviceToDevice));
        store_at<<<1, 1>>>(out, host);
    } else if (name == "cache") {
        store_past_cache<<<1, 1>>>(device_zeros<int>(1 << 30),
                                   on_device<Offset>({1000000000, WILD_OFFSET}), out);
    } else if (name == "cooperative") {
        CHECK(cudaFuncSetAttribute(store_after_grid, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   64008));
        CHECK(cudaLaunchCooperativeKernel(reinterpret_cast<void *>(store_after_grid), 2, 1, params,
                                          64008));
    } else if (name == "cluster") {
        launch_cluster(out, wild, nullptr);
    } else if (name == "graph") {
        cudaStream_t stream = independent_stream();
        cudaGraph_t graph;
        cudaGraphExec_t executable;
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        innocent<<<1, 1, 0, stream>>>(out);
        launch_cluster(out, wild, stream);
        CHECK(cudaStreamEndCapture(stream, &graph));
        CHECK(cudaGraphInstantiate(&executable, graph));
        CHECK(cudaGraphDestroy(graph));
        CHECK(cudaGraphLaunch(executable, stream));
    } else if (name == "captured-variable" || name == "added-variable") {
        cudaStream_t stream = independent_stream();
        cudaGraph_t graph;
        cudaGraphExec_t executable;
        cudaGraphNode_t node;
        cudaKernelNodeParams launch = {reinterpret_cast<void *>(store_by_pointer), 1, 1, 0, params};
        CHECK(cudaMemcpyToSymbol(global_pointer, &wild, sizeof wild));
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        if (name == "captured-variable")
            store_by_pointer<<<1, 1, 0, stream>>>(out);
        CHECK(cudaStreamEndCapture(stream, &graph));
        if (name == "added-variable")
            CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
        CHECK(cudaGraphInstantiate(&executable, graph));
        CHECK(cudaGraphLaunch(executable, stream));
    } else if (name == "tensor-map") {
        CUtensorMap map;
        cuuint64_t size = 2, stride = 16;
        cuuint32_t box = 2, step = 1;
        DRIVER(cuTensorMapEncodeTiled, &map, CU_TENSOR_MAP_DATA_TYPE_INT64, 1, wild, &size, &stride,
               &box, &step, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
               CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
        store_by_tensor_map<<<1, 1>>>(out, map);
    }
    CHECK(cudaDeviceSynchronize());
}
