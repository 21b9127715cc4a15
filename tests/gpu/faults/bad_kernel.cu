// One bad kernel, chosen by name, among hundreds of innocent ones on the default stream.
#include <cassert>

#include "scaffold.cuh"

__global__ void bad_write(int *data, bool faulty)
{
    data[faulty ? WILD_OFFSET : 1] = 1;
}

__global__ void bad_read(int *data, bool faulty)
{
    data[0] = data[faulty ? WILD_OFFSET : 1];
}

// The offset is an argument so that the compiler cannot split the store into aligned bytes.
__global__ void misaligned_write(int *data, int byte_offset)
{
    *reinterpret_cast<int *>(reinterpret_cast<char *>(data) + byte_offset) = 1;
}

__global__ void failed_assert(bool faulty)
{
    assert(!faulty);
}

__global__ void trap(bool faulty)
{
    if (faulty)
        __trap();
}

static void step(char **argv, int *data, bool faulty)
{
    delay<<<1, 1>>>(faulty ? 100 : 0);
    for (int i = 0; i < 50; i++)
        innocent<<<1, 1>>>(data);
    CHECK(cudaGetLastError());

    if (has_argument(argv, "bad_write"))
        bad_write<<<2, 32>>>(data, faulty); // GUILTY-bad_write
    else if (has_argument(argv, "bad_read"))
        bad_read<<<2, 32>>>(data, faulty); // GUILTY-bad_read
    else if (has_argument(argv, "misaligned_write"))
        misaligned_write<<<2, 32>>>(data, faulty ? 1 : 4); // GUILTY-misaligned_write
    else if (has_argument(argv, "failed_assert"))
        failed_assert<<<2, 32>>>(faulty); // GUILTY-failed_assert
    else if (has_argument(argv, "trap"))
        trap<<<2, 32>>>(faulty); // GUILTY-trap
    CHECK(cudaGetLastError());   // LAUNCH-CHECK

    for (int i = 0; i < 300; i++)
        innocent<<<1, 1>>>(data);
    CHECK(cudaDeviceSynchronize()); // FINAL-CHECK
}

int main(int, char **argv)
{
    // More contexts than the shim lets rest, so that it reuses one.
    for (int i = 0; has_argument(argv, "--after-resets") && i < 10; i++) {
        innocent<<<1, 1>>>(device_zeros<int>(1));
        CHECK(cudaDeviceReset());
    }

    int *data = device_zeros<int>(64);

    // Loading a kernel at its first launch synchronises, so run everything once beforehand.
    step(argv, data, false);
    step(argv, data, !has_argument(argv, "--repaired"));
}
