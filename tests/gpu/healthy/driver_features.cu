// What communication libraries and servers do with cudaMalloc's memory through the driver.
#include <thread>

#include "../faults/scaffold.cuh"

// As MPI and UCX do before they register a buffer.
static void use_attributes(int *counter)
{
    CUdeviceptr address = reinterpret_cast<CUdeviceptr>(counter);
    CUcontext owner, current;
    unsigned is_synchronous = 1;

    DRIVER(cuCtxGetCurrent, &current);
    DRIVER(cuPointerGetAttribute, &owner, CU_POINTER_ATTRIBUTE_CONTEXT, address);
    printf("in this context: %d\n", owner == current);
    DRIVER(cuPointerSetAttribute, &is_synchronous, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address);
    is_synchronous = 0;
    DRIVER(cuPointerGetAttribute, &is_synchronous, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address);
    printf("synchronous: %u\n", is_synchronous);
    innocent<<<1, 3>>>(counter);
}

static CUgreenCtx enter_green_context()
{
    CUdevResource whole, part;
    CUdevResourceDesc description;
    CUgreenCtx green;
    CUcontext context;
    unsigned parts = 1;

    DRIVER(cuDeviceGetDevResource, 0, &whole, CU_DEV_RESOURCE_TYPE_SM);
    DRIVER(cuDevSmResourceSplitByCount, &part, &parts, &whole, nullptr, 0, 16);
    DRIVER(cuDevResourceGenerateDesc, &description, &part, 1);
    DRIVER(cuGreenCtxCreate, &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
    DRIVER(cuCtxFromGreenCtx, &context, green);
    DRIVER(cuCtxPushCurrent, context);
    return green;
}

// Memory outlives the green context that it was allocated in.
static void use_green_contexts(int *counter)
{
    int *buffers[4];
    CUcontext popped;

    for (int round = 0; round < 4; round++) {
        CUgreenCtx green = enter_green_context();

        buffers[round] = device_zeros<int>(1);
        for (int i = 0; i <= round; i++)
            innocent<<<1, 1>>>(buffers[i]);
        innocent<<<1, 1>>>(counter);
        CHECK(cudaStreamSynchronize(nullptr));
        DRIVER(cuCtxPopCurrent, &popped);
        DRIVER(cuGreenCtxDestroy, green);
    }
    for (int *buffer : buffers) {
        printf("%d\n", read_back(buffer));
        CHECK(cudaFree(buffer));
    }
}

// Contexts of one GPU reach each other's memory, and any thread may free it.
static void use_second_context(int *counter)
{
    CUcontext second;

    DRIVER(cuCtxCreate, &second, nullptr, 0, 0);

    int *own = device_zeros<int>(1), *left = device_zeros<int>(1);
    innocent<<<1, 7>>>(own);
    innocent<<<1, 1>>>(left);
    CHECK(cudaMemcpy(counter, own, sizeof(int), cudaMemcpyDefault));
    CHECK(cudaDeviceSynchronize());
    std::thread([own] { CHECK(cudaFree(own)); }).join();
    DRIVER(cuCtxDestroy, second);
}

int main(int, char **argv)
{
    int *counter = device_zeros<int>(1);

    if (has_argument(argv, "attributes"))
        use_attributes(counter);
    if (has_argument(argv, "green"))
        use_green_contexts(counter);
    if (has_argument(argv, "contexts"))
        use_second_context(counter);
    printf("%d\n", read_back(counter));
}
