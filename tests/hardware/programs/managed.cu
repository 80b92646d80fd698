// Fills managed memory on the host, changes it on the GPU, and reads it back.
#include "known_answer.cuh"

#include <cstring>

constexpr size_t BYTES = 64 << 20;

static __global__ void increment(char *bytes)
{
    bytes[size_t(blockIdx.x) * blockDim.x + threadIdx.x]++;
}

int main()
{
    char *bytes = nullptr;
    CHECK(cudaMallocManaged(&bytes, BYTES));
    memset(bytes, 1, BYTES);
    increment<<<BYTES / 256, 256>>>(bytes);
    CHECK(cudaDeviceSynchronize());
    CHECK(memchr(bytes, 0, BYTES) != nullptr);
    expect("main", "increment", 1);
    printf("{\"migration\": \"HtoD\", \"bytes\": %zu}\n", BYTES);
}
