// Bound by synchronisation: every small kernel's result is read back before the next is launched.
//
//     nvcc -O2 bound_sync.cu -o bound_sync && zonetop run -- ./bound_sync [STEPS]
#include <cstdlib>
#include <nvtx3/nvToolsExt.h>

__global__ void iterate(float *values, int rounds)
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
        for (int iteration = 0; iteration < 100; iteration++) {
            iterate<<<1, 32>>>(values, 20);
            nvtxRangePushA("check_convergence");
            float residual;
            cudaMemcpy(&residual, values, sizeof residual, cudaMemcpyDeviceToHost);
            nvtxRangePop();
        }
        nvtxRangePop();
    }
    return cudaDeviceSynchronize() != cudaSuccess;
}
