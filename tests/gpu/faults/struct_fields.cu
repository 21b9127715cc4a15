// A kernel takes its pointers in a struct, and one of them is NULL or freed.
#include "scaffold.cuh"

struct Column {
    float *values;
    long long step;
};

struct Table {
    Column prices, totals;
    int rows;
};

__global__ void add_up(Table table)
{
    if (threadIdx.x < table.rows)
        table.totals.values[threadIdx.x * table.totals.step] += table.prices.values[threadIdx.x];
}

int main(int, char **argv)
{
    float *prices = device_zeros<float>(32);
    Table table = {{prices, 1}, {device_zeros<float>(1 << 20), 1}, 2};

    if (has_argument(argv, "null"))
        table.totals.values = nullptr;
    else if (has_argument(argv, "freed"))
        CHECK(cudaFree(table.totals.values));
    add_up<<<1, 32>>>(table); // GUILTY
    CHECK(cudaDeviceSynchronize());
}
