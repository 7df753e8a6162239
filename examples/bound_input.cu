// Bound by input: the GPU waits while each batch is loaded.
//
//     nvcc -O2 bound_input.cu -o bound_input && zonetop run -- ./bound_input [STEPS]
#include <cstdlib>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

__global__ void train(float *values, int rounds)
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
        nvtxRangePushA("load_batch");
        static float batch[1 << 16];
        usleep(8000);
        nvtxRangePop();
        cudaMemcpy(values, batch, sizeof batch, cudaMemcpyHostToDevice);
        train<<<4096, 256>>>(values, 1600);
        cudaDeviceSynchronize();
        nvtxRangePop();
    }
    return cudaDeviceSynchronize() != cudaSuccess;
}
