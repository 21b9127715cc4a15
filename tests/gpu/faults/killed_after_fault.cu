// Faults, makes no further CUDA call, and is killed as a launcher would kill it.
// With --exit or --exec it leaves at once instead, without its exit handlers.
#include <csignal>
#include <unistd.h>

#include "scaffold.cuh"

// The pause keeps the launch call itself from seeing the fault, unless it waits.
__global__ void unnoticed_write(int *data, long long offset)
{
    spin(20);
    data[offset] = 1;
}

int main(int, char **argv)
{
    bool repaired = has_argument(argv, "--repaired");
    int *data = device_zeros<int>(64);

    unnoticed_write<<<1, 1>>>(data, 0);
    CHECK(cudaDeviceSynchronize());

    unnoticed_write<<<1, 1>>>(data, repaired ? 0 : WILD_OFFSET); // GUILTY
    if (has_argument(argv, "--exec"))
        execlp("true", "true", nullptr);
    if (has_argument(argv, "--exit"))
        _exit(0);
    usleep(1500000);
    if (!repaired)
        raise(SIGKILL);
    CHECK(cudaDeviceSynchronize());
}
