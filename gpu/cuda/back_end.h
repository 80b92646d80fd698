/* NVIDIA's part of the join: cubins, and the counts of each kernel's PTX. */
#pragma once
#include "gpu/join/back_end.h"

extern const GpuBackEnd CUDA_BACK_END;
