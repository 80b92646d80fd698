#include "gpu/cuda/back_end.h"

#include "gpu/cuda/cubin_reader.h"
#include "gpu/ptx/recorded_kernels.h"

static void count_kernels(G_GNUC_UNUSED void *state, const GpuJoinOutput *output)
{
    recorded_kernels_count(output->builder, output->binaries);
}

const GpuBackEnd CUDA_BACK_END = {
    .tracer = "CUPTI",
    .missed_kernels_cure = "turn off any profiler in the program, or try --gpu=trace",
    .ranges = "NVTX ranges",
    .warp_threads = CUDA_WARP_THREADS,
    .code_reader = &CUBIN_READER,
    .finish = count_kernels,
};
