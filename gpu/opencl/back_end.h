/* OpenCL's part of the join: the kernels of a device that is the CPU. */
#pragma once
#include "gpu/join/back_end.h"

extern const GpuBackEnd OPENCL_BACK_END;
