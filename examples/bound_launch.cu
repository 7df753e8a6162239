// Bound by launches: each kernel is over before the next can be issued.
//
//     nvcc -O2 bound_launch.cu -o bound_launch && zonetop run -- ./bound_launch [STEPS]
#include <cstdlib>
#include <nvtx3/nvToolsExt.h>

__global__ void nudge(float *values, int rounds)
{
    float *value = &values[blockIdx.x * blockDim.x + threadIdx.x];
    for (int i = 0; i < rounds; i++)
        *value = sinf(*value + 1);
}

int main(int argc, char **argv)
{
    float *values;
    if (cudaMalloc(&values, sizeof *values << 20) != cudaSuccess)
        return 1;
    for (long steps = argc > 1 ? atol(argv[1]) : 10000; steps > 0; steps--) {
        nvtxRangePushA("step");
        nvtxRangePushA("update_each");
        for (int particle = 0; particle < 500; particle++)
            nudge<<<1, 32>>>(values + 32 * particle, 1);
        nvtxRangePop();
        nvtxRangePop();
    }
    return cudaDeviceSynchronize() != cudaSuccess;
}
