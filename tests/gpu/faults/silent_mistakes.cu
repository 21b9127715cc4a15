// Small mistakes that stay inside memory that the driver has mapped, and so go unnoticed.
#include "scaffold.cuh"

__global__ void touch_element(float *data, int index, float *result)
{
    if (result)
        *result = data[index];
    else
        data[index] = 1;
}

int main(int, char **argv)
{
    bool is_broken = !has_argument(argv, "--repaired");
    cudaStream_t stream = independent_stream();
    int *counter = device_zeros<int>(1);
    float *before = device_zeros<float>(1024);
    float *data = device_zeros<float>(1000);
    float *after = device_zeros<float>(1024);
    int index = has_argument(argv, "read")       ? 1030
                : has_argument(argv, "element")  ? 1000
                : has_argument(argv, "underrun") ? -1
                                                 : 0;

    if (has_argument(argv, "freed_async"))
        CHECK(cudaMallocAsync(&data, 4000, stream));
    for (int round = 0; round < 2; round++) {
        bool is_bad = round && is_broken;
        float *result = has_argument(argv, "read") ? after : nullptr;

        delay<<<1, 1, 0, stream>>>(50);
        if (is_bad && has_argument(argv, "freed"))
            CHECK(cudaFree(data)); // FREED
        if (is_bad && has_argument(argv, "freed_async"))
            CHECK(cudaFreeAsync(data, stream));                               // FREED-ASYNC
        touch_element<<<1, 1, 0, stream>>>(data, is_bad ? index : 0, result); // GUILTY
        for (int i = 0; i < 50; i++)
            innocent<<<1, 1, 0, stream>>>(counter);
    }
    printf("%d\n", read_back(counter));
    CHECK(cudaFree(before));
}
