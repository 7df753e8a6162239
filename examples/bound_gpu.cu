// Bound by the GPU: long kernels are launched well ahead of it.
//
//     nvcc -O2 bound_gpu.cu -o bound_gpu && zonetop run -- ./bound_gpu [STEPS]
#include <cstdlib>
#include <nvtx3/nvToolsExt.h>

__global__ void relax(float *values, int rounds)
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
        for (int layer = 0; layer < 4; layer++)
            relax<<<4096, 256>>>(values, 800);
        cudaDeviceSynchronize();
        nvtxRangePop();
    }
    return cudaDeviceSynchronize() != cudaSuccess;
}
