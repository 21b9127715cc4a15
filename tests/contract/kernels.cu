/* Real kernels that do what tests/fake/fake.h says of the fake ones. */
#include "../fake/fake.h"

static __device__ unsigned long long milliseconds()
{
    unsigned long long nanoseconds;

    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds / 1000000;
}

extern "C" __global__ void fake_nop()
{
}

extern "C" __global__ void fake_store(float *p, int index, float value)
{
    p[index] = value;
}

extern "C" __global__ void fake_wait_flag(volatile int *flag, unsigned limit_ms, int *timed_out)
{
    for (unsigned long long start = milliseconds(); !*flag;) {
        if (milliseconds() - start >= limit_ms) {
            *timed_out = 1;
            return;
        }
    }
}

extern "C" __global__ void fake_set_flag(volatile int *flag)
{
    *flag = 1;
}

extern "C" __global__ void fake_struct(fake_struct_params both)
{
    both.p[both.n] = both.q[both.n] = 1;
}
