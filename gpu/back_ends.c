#include "gpu/back_ends.h"

#include "gpu/cuda/back_end.h"
#include "gpu/opencl/back_end.h"

const GpuBackEnd *const GPU_BACK_ENDS[GPU_APIS] = {[API_CUDA] = &CUDA_BACK_END, [API_OPENCL] = &OPENCL_BACK_END};
