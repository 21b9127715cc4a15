// A library with a runtime of its own, which faults once its caller has gone on.
#include "scaffold.cuh"

__global__ void hidden_write(int *data, long long offset)
{
    spin(300);
    data[offset] = 1;
}

extern "C" int *run()
{
    int *data = device_zeros<int>(64);

    hidden_write<<<1, 1>>>(data, WILD_OFFSET);
    return data;
}
