// Uses each kind of work once or more on two devices, and checks what a program can see of the stand-in.
#include <cstring>
#include <cublas_v2.h>
#include <thread>
#include <vector>

#include "require.h"

constexpr size_t BYTES = 4096, GIGABYTE = 1 << 30;

__device__ __noinline__ float chain(float x)
{
    for (int i = 0; i < 1000; i++)
        x = x * 0.999f + 0.5f; // stall marked membar
    return x;
}

extern "C" __global__ void marked(float *out)
{
    *out = chain(threadIdx.x);
}

extern "C" __global__ void plain(float *out)
{
    out[threadIdx.x] = blockIdx.x;
}

static void move_bytes()
{
    char *large, *other, back[BYTES];
    CHECK(cudaSetDevice(1));
    CHECK(cudaMalloc(&other, BYTES));
    CHECK(cudaSetDevice(0));
    CHECK(cudaMalloc(&large, GIGABYTE));
    CHECK(cudaMemset(large + 1, 'x', GIGABYTE - 1));
    CHECK(cudaMemcpy(large + GIGABYTE / 2, "abc", 3, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(back, large + GIGABYTE / 2, BYTES, cudaMemcpyDeviceToHost));
    REQUIRE(memcmp(back, "abcx", 4) == 0 && back[BYTES - 1] == 'x');
    CHECK(cudaMemcpy(other, back, BYTES, cudaMemcpyHostToDevice));
    REQUIRE(cudaMemcpy(other + 1, back, BYTES, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
    REQUIRE(cudaGetLastError() == cudaErrorInvalidValue && cudaGetLastError() == cudaSuccess);
    CHECK(cudaFree(large));
}

static void overlap_streams(float *out)
{
    cudaStream_t slow, quick;
    cudaEvent_t slow_end, quick_end, default_end;
    CHECK(cudaStreamCreate(&slow) || cudaStreamCreate(&quick));
    CHECK(cudaEventCreate(&slow_end) || cudaEventCreate(&quick_end) || cudaEventCreate(&default_end));
    plain<<<1, 1, 0, quick>>>(out);
    marked<<<1 << 21, 1024, 0, slow>>>(out);
    CHECK(cudaEventRecord(slow_end, slow) || cudaEventRecord(quick_end, quick) || cudaEventRecord(default_end));
    CHECK(cudaDeviceSynchronize());
    float quick_ms, default_ms;
    CHECK(cudaEventElapsedTime(&quick_ms, slow_end, quick_end));
    CHECK(cudaEventElapsedTime(&default_ms, slow_end, default_end));
    REQUIRE(quick_ms < 0 && default_ms >= 0);
}

static void replay_graph(float *out)
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamCreate(&stream) || cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    plain<<<1, 1, 0, stream>>>(out);
    CHECK(cudaStreamEndCapture(stream, &graph) || cudaGraphInstantiate(&executable, graph, 0));
    for (int i = 0; i < 25; i++)
        CHECK(cudaGraphLaunch(executable, stream));
}

// Loads and unloads a module.
static void multiply(float *matrix)
{
    cublasHandle_t handle;
    const float one = 1;
    CHECK(cublasCreate(&handle));
    CHECK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 32, 32, 32, &one, matrix, 32, matrix, 32, &one, matrix, 32));
    // Samples can be drained only a millisecond after their kernel, and the unload drains just once.
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    CHECK(cublasDestroy(handle));
}

int main()
{
    float *out;
    CHECK(cudaMalloc(&out, BYTES));
    move_bytes();
    overlap_streams(out);
    std::vector<std::thread> threads;
    for (int i = 0; i < 4; i++)
        threads.emplace_back(replay_graph, out);
    for (auto &thread : threads)
        thread.join();
    multiply(out);
    multiply(out);
}
