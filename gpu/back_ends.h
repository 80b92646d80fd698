/* The back end of each GpuApi, for gpu_join_create. */
#pragma once
#include "gpu/join/back_end.h"

extern const GpuBackEnd *const GPU_BACK_ENDS[GPU_APIS];
