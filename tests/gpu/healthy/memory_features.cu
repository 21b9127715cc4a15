// Things that programs do with cudaMalloc's memory, and that a mapping must stand in for.
#include <string>

#include "../faults/scaffold.cuh"

__global__ void fetch(cudaTextureObject_t texture, int *result)
{
    *result = tex1Dfetch<int>(texture, 0);
}

static void share(const char *program, int *counter)
{
    cudaIpcMemHandle_t handle;
    std::string command = std::string(program) + " open";

    CHECK(cudaIpcGetMemHandle(&handle, counter));
    FILE *child = popen(command.c_str(), "w");
    fwrite(&handle, sizeof handle, 1, child);
    if (pclose(child) != 0)
        exit(1);
}

static void open_shared()
{
    cudaIpcMemHandle_t handle;
    void *counter;

    if (fread(&handle, sizeof handle, 1, stdin) != 1)
        exit(1);
    CHECK(cudaIpcOpenMemHandle(&counter, handle, cudaIpcMemLazyEnablePeerAccess));
    innocent<<<1, 32>>>((int *)counter);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaIpcCloseMemHandle(counter));
}

static void use_texture(int *counter)
{
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    int *data = device_zeros<int>(60);

    innocent<<<1, 5>>>(data);
    resource.res.linear = {data, cudaCreateChannelDesc<int>(), 60 * sizeof(int)};
    CHECK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    fetch<<<1, 1>>>(texture, counter);
}

static void use_pitch(int *counter)
{
    char *rows;
    size_t pitch;

    CHECK(cudaMallocPitch(&rows, &pitch, 700, 9));
    CHECK(cudaMemset2D(rows, pitch, 1, 700, 9));
    CHECK(cudaMemcpy(counter, rows + 8 * pitch + 696, sizeof(int), cudaMemcpyDeviceToDevice));
    CHECK(cudaFree(rows));
    printf("pitch %zu\n", pitch);
}

static void enqueue_with_scratch(int *counter, cudaStream_t stream)
{
    for (int i = 0; i < 50; i++) {
        int *scratch;

        CHECK(cudaMallocAsync(&scratch, 4000, stream));
        CHECK(cudaMemcpyAsync(scratch, counter, sizeof(int), cudaMemcpyDeviceToDevice, stream));
        delay<<<1, 1, 0, stream>>>(1);
        innocent<<<1, 1, 0, stream>>>(scratch);
        CHECK(cudaMemcpyAsync(counter, scratch, sizeof(int), cudaMemcpyDeviceToDevice, stream));
        CHECK(cudaFreeAsync(scratch, stream));
    }
}

static void capture(int *counter, cudaStream_t stream)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    enqueue_with_scratch(counter, stream);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphLaunch(executable, stream));
}

static void reset()
{
    cudaPointerAttributes attributes;
    int *counter = device_zeros<int>(1);

    innocent<<<1, 1>>>(counter);
    CHECK(cudaDeviceReset());
    CHECK(cudaFree(nullptr));
    CHECK(cudaPointerGetAttributes(&attributes, counter));
    printf("left behind: %d\n", attributes.type);
}

int main(int, char **argv)
{
    if (has_argument(argv, "open")) {
        open_shared();
        return 0;
    }
    for (int i = 0; has_argument(argv, "reset") && i < 2; i++)
        reset();

    int *counter = device_zeros<int>(1);
    if (has_argument(argv, "ipc"))
        share(argv[0], counter);
    if (has_argument(argv, "texture"))
        use_texture(counter);
    if (has_argument(argv, "pitch"))
        use_pitch(counter);
    if (has_argument(argv, "async"))
        enqueue_with_scratch(counter, independent_stream());
    if (has_argument(argv, "capture"))
        capture(counter, independent_stream());
    printf("%d\n", read_back(counter));
    CHECK(cudaFree(counter));
}
