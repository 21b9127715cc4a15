// A kernel reads whole tiles from a buffer that ends where its mapping ends.
#include "scaffold.cuh"

constexpr int COUNT = 1000;
constexpr int TILE = 256;

__global__ void copy_tiles(float *output, const float *input, int count, bool masked)
{
    int index = blockIdx.x * TILE + threadIdx.x;
    if (!masked || index < count)
        output[index] = input[index];
}

// The reserved range goes on past the mapping, so nothing else can be there.
static const float *floats_at_end_of_mapping(int count)
{
    CUmemAllocationProp properties = {};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle memory;
    CUdeviceptr base;
    size_t size;

    DRIVER(cuMemGetAllocationGranularity, &size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    DRIVER(cuMemAddressReserve, &base, 2 * size, 0, 0, 0);
    DRIVER(cuMemCreate, &memory, size, &properties, 0);
    DRIVER(cuMemMap, base, size, 0, memory, 0);
    DRIVER(cuMemSetAccess, base, size, &access, 1);
    return reinterpret_cast<const float *>(base + size) - count;
}

static void step(float *output, const float *input, bool masked)
{
    delay<<<1, 1>>>(masked ? 0 : 100);
    copy_tiles<<<(COUNT + TILE - 1) / TILE, TILE>>>(output, input, COUNT, masked); // GUILTY
    for (int i = 0; i < 100; i++)
        innocent<<<1, 1>>>(reinterpret_cast<int *>(output));
    CHECK(cudaDeviceSynchronize());
}

int main(int, char **argv)
{
    float *output = device_zeros<float>(1 << 18);
    const float *input = floats_at_end_of_mapping(COUNT);

    step(output, input, true);
    step(output, input, has_argument(argv, "--repaired"));
}
