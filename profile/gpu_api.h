/* The programming interfaces through which a program reaches a device. */
#pragma once

typedef enum { API_CUDA, API_OPENCL, GPU_APIS } GpuApi;

enum { CUDA_WARP_THREADS = 32 };

/* As in `device.api`, in JSON and in the agents' records. */
extern const char *const GPU_API_NAMES[GPU_APIS];

/* API_CUDA for NULL, or for a name that is not known. */
GpuApi gpu_api_named(const char *name);
