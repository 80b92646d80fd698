// Each mode has one costly habit, or none. It prints the finding that must come first, and the line to blame.
// Usage: habits MODE [SECONDS]
#include <chrono>
#include <cstring>

#include "known_answer.cuh"

constexpr unsigned WORDS = 1u << 26, BLOCK = 256, FULL_GRID = 1056;
// Unused shared memory, which halves the occupancy. With more warps, the stand-in's made-up ready ones hide any stall.
constexpr unsigned BALLAST = 47 << 10;

static double run_seconds = 2;

// Runs `batch`, waiting after each, until the time is up. `kind` is null if the batch is healthy.
template <typename Batch> static void repeat(const char *kind, int line, Batch batch)
{
    using Clock = std::chrono::steady_clock;
    auto end = Clock::now() + std::chrono::duration<double>(run_seconds);
    for (int batches = 0; batches < 10 || Clock::now() < end; batches++) {
        batch();
        CHECK(cudaGetLastError());
        CHECK(cudaDeviceSynchronize());
    }
    if (kind)
        printf("{\"advice\": \"%s\", \"line\": %d}\n", kind, line);
    else
        puts("{\"advice\": null}");
}

__global__ void scale(const float4 *in, float4 *out)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 v = in[i];
    out[i] = make_float4(2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w); // stall scale long_scoreboard
}

// It stalls on memory, but near full bandwidth.
static void healthy()
{
    float4 *in = device_zeros<float4>(WORDS), *out = device_zeros<float4>(WORDS);
    repeat(nullptr, 0, [&] {
        for (int i = 0; i < 20; i++)
            scale<<<WORDS / BLOCK, BLOCK, BALLAST>>>(in, out);
    });
}

__global__ void add_one(float *out)
{
    out[threadIdx.x] += 1;
}

static void tiny_launches()
{
    float *out = device_zeros<float>(BLOCK);
    repeat("tiny_launches", __LINE__ + 2, [&] {
        for (int i = 0; i < 1000; i++)
            add_one<<<1, BLOCK>>>(out);
    });
}

static void wait_after_launch()
{
    float *out = device_zeros<float>(1);
    repeat("wait_after_launch", __LINE__ + 2, [&] {
        for (int i = 0; i < 100; i++) {
            spin<<<FULL_GRID * 3 / 8, BLOCK>>>(out);
            CHECK(cudaDeviceSynchronize());
        }
    });
}

static void tiny_copies()
{
    float *out = device_zeros<float>(1000), value = 1;
    repeat("tiny_copies", __LINE__ + 3, [&] {
        spin<<<FULL_GRID, BLOCK>>>(out);
        for (int i = 0; i < 1000; i++)
            CHECK(cudaMemcpy(out + i, &value, sizeof value, cudaMemcpyHostToDevice));
    });
}

static void pageable_copies()
{
    void *values = calloc(WORDS, sizeof(float));
    float *out = device_zeros<float>(WORDS);
    repeat("pageable_copies", __LINE__ + 2, [&] {
        spin<<<FULL_GRID, BLOCK>>>(out);
        CHECK(cudaMemcpy(out, values, WORDS * sizeof(float), cudaMemcpyHostToDevice));
    });
    free(values);
}

__global__ void long_chain(float *out)
{
    float x = threadIdx.x;
    for (int i = 0; i < 1000000; i++)
        x = x * 0.999f + 0.5f; // stall long_chain wait
    out[threadIdx.x] = x;
}

static void small_grid()
{
    float *out = device_zeros<float>(BLOCK);
    repeat("small_grid", __LINE__, [&] { long_chain<<<4, BLOCK>>>(out); });
}

constexpr int PREPARE_LINE = __LINE__ + 5;
__attribute__((noinline)) static float prepare()
{
    volatile float x = 0;
    // clang-format off
    for (int i = 0; i < 3000000; i++) x = x * 0.5f + 1;
    // clang-format on
    return x;
}

static void idle_gpu()
{
    float *out = device_zeros<float>(1);
    repeat("idle_gpu", PREPARE_LINE, [&] { spin<<<FULL_GRID * 8, BLOCK>>>(prepare() > 0 ? out : nullptr); });
}

constexpr int BARRIER_LINE = __LINE__ + 11;
__global__ void one_warp_works(float *out)
{
    __shared__ float result;
    if (threadIdx.x < 32) {
        float x = threadIdx.x;
        for (int i = 0; i < 20000; i++)
            x = x * 0.999f + 0.5f;
        result = x;
    }
    __syncthreads();
    out[threadIdx.x] = result; // stall one_warp_works barrier
}

static void barrier()
{
    float *out = device_zeros<float>(BLOCK);
    repeat("stall", BARRIER_LINE, [&] { one_warp_works<<<65536, BLOCK, BALLAST>>>(out); });
}

constexpr int GATHER_LINE = __LINE__ + 4;
__global__ void gather(const unsigned *table, unsigned *out)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = table[i * 2654435761u % WORDS] * 3 + i; // stall gather long_scoreboard
}

static void scattered_reads()
{
    unsigned *table = device_zeros<unsigned>(WORDS), *out = device_zeros<unsigned>(WORDS);
    repeat("stall", GATHER_LINE, [&] {
        for (int i = 0; i < 10; i++)
            gather<<<WORDS / BLOCK, BLOCK, BALLAST>>>(table, out);
    });
}

int main(int argc, char **argv)
{
#define MODE(name)                                                                                                     \
    {                                                                                                                  \
#name, name                                                                                                    \
    }
    const struct {
        const char *name;
        void (*run)();
    } modes[] = {MODE(healthy),     MODE(tiny_launches),   MODE(wait_after_launch),
                 MODE(tiny_copies), MODE(pageable_copies), MODE(small_grid),
                 MODE(idle_gpu),    MODE(barrier),         MODE(scattered_reads)};
    if (argc > 2)
        run_seconds = atof(argv[2]);
    for (const auto &mode : modes) {
        if (argc > 1 && strcmp(argv[1], mode.name) == 0) {
            mode.run();
            return 0;
        }
    }
    fputs("usage: habits MODE [SECONDS]\n", stderr);
    return 2;
}
