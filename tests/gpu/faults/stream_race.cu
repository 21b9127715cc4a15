// A side stream repairs poisoned indices too late for the default stream's gather.
#include "scaffold.cuh"

__global__ void set_index(long long *index, long long value)
{
    *index = value;
}

__global__ void racing_gather(int *data, const long long *index)
{
    data[0] = data[*index];
}

static void step(cudaStream_t side, int *data, long long *index, bool wait_for_side)
{
    cudaEvent_t index_ready;
    CHECK(cudaEventCreate(&index_ready));
    set_index<<<1, 1>>>(index, WILD_OFFSET); // WROTE
    CHECK(cudaDeviceSynchronize());

    delay<<<1, 1, 0, side>>>(200);
    set_index<<<1, 1, 0, side>>>(index, 1);
    CHECK(cudaEventRecord(index_ready, side));
    if (wait_for_side)
        CHECK(cudaStreamWaitEvent(nullptr, index_ready));
    racing_gather<<<1, 1>>>(data, index); // GUILTY
    CHECK(cudaDeviceSynchronize());
}

int main(int, char **argv)
{
    cudaStream_t side = independent_stream();
    int *data = device_zeros<int>(64);
    long long *index = device_zeros<long long>(1);

    step(side, data, index, true);
    step(side, data, index, has_argument(argv, "--repaired"));
}
