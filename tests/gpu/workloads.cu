// CUDA programs whose work is known exactly. Linked with the static client, so that the CUDA module
// brings a second copy into the process. Usage: workloads NAME [NUMBER...]
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <unistd.h>

#include <zonetop.h>

#define CHECK(call)                                                                                \
    if (cudaError_t error = (call)) {                                                              \
        fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(error));                             \
        exit(1);                                                                                   \
    }

namespace demo
{
template <int Tag> __global__ void spin(long microseconds)
{
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < microseconds * 1000ULL);
}

__global__ void empty()
{
}
} // namespace demo

// Loads a kernel and lets the clocks settle, under a name of its own.
static void warm_up()
{
    cudaFuncAttributes attributes;
    CHECK(cudaFuncGetAttributes(&attributes, demo::spin<1>));
    CHECK(cudaFuncGetAttributes(&attributes, demo::spin<2>));
}

// Submits `count` kernels at once, so the queue is that deep and drains steadily.
static void backlog(long count, long microseconds)
{
    ZT_ZONE("backlog");
    for (long i = 0; i < count; i++)
        demo::spin<1><<<1, 1>>>(microseconds);
    CHECK(cudaDeviceSynchronize());
}

static void streams()
{
    const size_t size = 1 << 20;
    void *host, *device;
    cudaStream_t first, second;
    CHECK(cudaMallocHost(&host, size));
    CHECK(cudaMalloc(&device, size));
    CHECK(cudaStreamCreate(&first));
    CHECK(cudaStreamCreate(&second));
    for (int i = 0; i < 10; i++) {
        CHECK(cudaMemsetAsync(device, i, size, first));
        CHECK(cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, first));
        demo::spin<1><<<1, 1, 0, first>>>(1000);
        demo::spin<2><<<1, 1, 0, second>>>(2000);
    }
    CHECK(cudaMemcpy(host, device, size, cudaMemcpyDeviceToHost));
    CHECK(cudaDeviceSynchronize());
}

static void graph(long replays)
{
    cudaStream_t stream;
    cudaGraph_t captured;
    cudaGraphExec_t executable;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int node = 0; node < 3; node++)
        demo::spin<1><<<1, 1, 0, stream>>>(100);
    CHECK(cudaStreamEndCapture(stream, &captured));
    CHECK(cudaGraphInstantiate(&executable, captured));
    for (long i = 0; i < replays; i++) {
        CHECK(cudaGraphLaunch(executable, stream));
        CHECK(cudaStreamSynchronize(stream));
    }
}

// One short kernel at a time, each inside a zone.
static void steady(long milliseconds)
{
    auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(milliseconds);
    while (std::chrono::steady_clock::now() < end) {
        ZT_ZONE("round");
        demo::spin<1><<<1, 1>>>(1000);
        CHECK(cudaDeviceSynchronize());
    }
}

// Prints the nanoseconds that a launch takes.
static void launches(long count)
{
    demo::empty<<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
    auto start = std::chrono::steady_clock::now();
    for (long i = 0; i < count; i++)
        demo::empty<<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
    std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
    printf("%.0f\n", elapsed.count() / count);
}

int main(int argc, char **argv)
{
    std::string name = argc > 1 ? argv[1] : "";
    long first = argc > 2 ? atol(argv[2]) : 0;
    warm_up();
    if (name == "backlog" && argc > 3) {
        backlog(first, atol(argv[3]));
    } else if (name == "streams") {
        streams();
    } else if (name == "graph") {
        graph(first);
    } else if (name == "steady") {
        steady(first);
    } else if (name == "launches") {
        launches(first);
    } else if (name == "abandon") {
        demo::spin<1><<<1, 1>>>(1000000);
        usleep(100000);
        _exit(0);
    } else {
        return 2;
    }
    return 0;
}
