// CUDA programs whose work is known exactly. One build has the static client, so that `run` brings
// a second copy into the process. The other has the shared one and per-thread default streams.
// Usage: workloads NAME [NUMBER...]
#include <cassert>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <unistd.h>

#include <cuda.h>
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

// Its length does not depend on the resolution of the GPU's timer.
template <int Cycles> __global__ void wait()
{
    for (long start = clock64(); clock64() - start < Cycles;)
        ;
}

__global__ void fail(int *nowhere, bool by_assert)
{
    assert(!by_assert);
    *nowhere = 1;
}

__global__ void gather(float *values, int rounds)
{
    float sum = 0;
    for (int i = 0; i < rounds; i++)
        sum = sum * 0.5F + values[(threadIdx.x * 97 + blockIdx.x * 7919 + i * 4099) %
                                  (1 << 24)]; // the stalled line
    values[threadIdx.x] = sum;
}
} // namespace demo

// NCCL launches no kernel with one GPU, so this has the name of one of its own.
__global__ void ncclDevKernel_AllReduce_Sum_f32_RING_LL()
{
    for (long start = clock64(); clock64() - start < 4000000;)
        ;
}

using Clock = std::chrono::steady_clock;

static bool running(Clock::time_point since, long milliseconds)
{
    return Clock::now() < since + std::chrono::milliseconds(milliseconds);
}

#define DRIVER(name) driver<decltype(name)>(#name)
template <class Function> static Function *driver(const char *name)
{
    void *function;
    CHECK(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableLegacyStream));
    return reinterpret_cast<Function *>(function);
}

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

static cudaGraphExec_t capture(cudaStream_t stream)
{
    cudaGraph_t captured;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int node = 0; node < 3; node++)
        demo::spin<1><<<1, 1, 0, stream>>>(100);
    CHECK(cudaStreamEndCapture(stream, &captured));
    CHECK(cudaGraphInstantiate(&executable, captured));
    CHECK(cudaGraphDestroy(captured));
    return executable;
}

static void graph(long replays)
{
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    cudaGraphExec_t executable = capture(stream);
    for (long i = 0; i < replays; i++) {
        CHECK(cudaGraphLaunch(executable, stream));
        CHECK(cudaStreamSynchronize(stream));
    }
}

// One thread captures and replays while another launches on streams that come and go. Prints how
// many kernels each ran.
static void churn(long milliseconds)
{
    auto start = Clock::now();
    long nodes = 0, launches = 0;
    std::thread other([&] {
        cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
        CHECK(cudaThreadExchangeStreamCaptureMode(&mode));
        while (running(start, milliseconds)) {
            cudaStream_t stream;
            CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
            for (int i = 0; i < 200; i++, launches++)
                demo::spin<2><<<1, 1, 0, stream>>>(20);
            CHECK(cudaStreamSynchronize(stream));
            CHECK(cudaStreamDestroy(stream));
        }
    });
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    while (running(start, milliseconds)) {
        cudaGraphExec_t executable = capture(stream);
        for (int i = 0; i < 5; i++, nodes += 3)
            CHECK(cudaGraphLaunch(executable, stream));
        CHECK(cudaStreamSynchronize(stream));
        CHECK(cudaGraphExecDestroy(executable));
    }
    other.join();
    printf("%ld %ld\n", nodes, launches);
}

// The same kernel by each way of launching one, 6 in all, and each sort of allocation.
static void entries()
{
    ZT_ZONE("outer");
    ZT_ZONE("inner");
    long length = 1000;
    void *values[] = {&length};
    const void *kernel = (const void *)demo::spin<1>;
    cudaLaunchConfig_t shape = {dim3(4, 3, 2), dim3(64), 40 << 10};
    cudaFunction_t function;
    CHECK(cudaGetFuncBySymbol(&function, kernel));
    demo::spin<1><<<1, 1>>>(length);
    demo::spin<1><<<1, 1, 0, cudaStreamPerThread>>>(length);
    CHECK(cudaLaunchCooperativeKernel(kernel, 1, 1, values));
    DRIVER(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, nullptr, values, nullptr);
    CHECK(cudaDeviceSynchronize());
    std::thread([&] { demo::spin<1><<<1, 1>>>(length); }).join();
    CHECK(cudaDeviceSynchronize());
    usleep(100000); // so that this is the last to be reported
    CHECK(cudaLaunchKernelExC(&shape, kernel, values));
    int blocks;
    cudaDeviceProp device;
    CHECK(cudaGetDeviceProperties(&device, 0));
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, 64, 40 << 10));
    printf("%f\n", blocks * 64.0 / device.maxThreadsPerMultiProcessor);

    void *plain, *pooled;
    CHECK(cudaMalloc(&plain, 3 << 20));
    CHECK(cudaMallocAsync(&pooled, 5 << 20, nullptr));
    CHECK(cudaFree(plain));
    CHECK(cudaDeviceSynchronize());
}

// 10 kernels in each of three lives of the primary context, and 10 in another context.
static void contexts()
{
    for (int life = 0; life < 4; life++) {
        CUcontext own = nullptr;
        if (life == 3)
            driver<CUresult(CUcontext *, void *, int, unsigned, int)>("cuCtxCreate")(&own, nullptr,
                                                                                     0, 0, 0);
        for (int i = 0; i < 10; i++)
            demo::spin<1><<<1, 1>>>(500);
        CHECK(cudaDeviceSynchronize());
        if (own)
            DRIVER(cuCtxDestroy)(own);
        else
            CHECK(cudaDeviceReset());
    }
}

// Kernels of three short lengths, on an idle GPU or behind a long kernel.
static void shorts(bool queued)
{
    for (int round = 0; round < 40; round++) {
        if (queued)
            demo::spin<1><<<1, 1>>>(5000);
        for (int i = 0; i < 300; i++) {
            (i % 3 == 0   ? demo::wait<2000>
             : i % 3 == 1 ? demo::wait<8000>
                          : demo::wait<40000>)<<<1, 1>>>();
            for (auto start = Clock::now();
                 !queued && Clock::now() < start + std::chrono::microseconds(40);)
                ;
        }
        CHECK(cudaDeviceSynchronize());
    }
}

static void fault(bool by_assert)
{
    demo::spin<1><<<1, 1>>>(100);
    CHECK(cudaDeviceSynchronize());
    {
        ZT_ZONE("update");
        demo::fail<<<1, 1>>>(nullptr, by_assert);
    }
    if (cudaDeviceSynchronize() != cudaSuccess)
        by_assert ? abort() : exit(3);
}

// A long kernel among many short ones.
static void hang(long microseconds)
{
    for (int i = 0; i < 20000; i++)
        demo::empty<<<1, 1>>>();
    {
        ZT_ZONE("solve");
        demo::spin<2><<<1, 1>>>(microseconds);
    }
    demo::empty<<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
}

static void stalls(long milliseconds)
{
    float *values;
    CHECK(cudaMalloc(&values, sizeof *values << 24));
    for (auto start = Clock::now(); running(start, milliseconds);) {
        for (int i = 0; i < 20; i++)
            demo::gather<<<264, 256>>>(values, 2000);
        CHECK(cudaDeviceSynchronize());
    }
}

// One short kernel at a time, each inside a zone.
static void steady(long milliseconds)
{
    for (auto start = Clock::now(); running(start, milliseconds);) {
        ZT_ZONE("round");
        demo::spin<1><<<1, 1>>>(1000);
        CHECK(cudaDeviceSynchronize());
    }
}

// For each line of input, prints the nanoseconds that a launch takes, and the KiB of memory in use.
static void launches(long count)
{
    for (char line[16]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        auto start = Clock::now();
        for (long i = 0; i < count; i++)
            demo::empty<<<1, 1>>>();
        CHECK(cudaDeviceSynchronize());
        std::chrono::duration<double, std::nano> elapsed = Clock::now() - start;
        long pages = 0;
        FILE *memory = fopen("/proc/self/statm", "r");
        if (memory && fscanf(memory, "%*d %ld", &pages) == 1)
            printf("%.1f %ld\n", elapsed.count() / count, pages * getpagesize() / 1024);
        if (memory)
            fclose(memory);
    }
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
    } else if (name == "churn") {
        churn(first);
    } else if (name == "entries") {
        entries();
    } else if (name == "contexts") {
        contexts();
    } else if (name == "shorts") {
        shorts(first);
    } else if (name == "fault") {
        fault(first);
    } else if (name == "hang") {
        hang(first);
    } else if (name == "stalls") {
        stalls(first);
    } else if (name == "reduce") {
        for (int i = 0; i < 50; i++) {
            demo::spin<1><<<1, 1>>>(500);
            ncclDevKernel_AllReduce_Sum_f32_RING_LL<<<1, 1>>>();
        }
        CHECK(cudaDeviceSynchronize());
    } else if (name == "abandon") {
        backlog(5, 100);
        demo::spin<1><<<1, 1>>>(1000000);
        usleep(100000);
        _exit(0);
    } else {
        return 2;
    }
    return 0;
}
