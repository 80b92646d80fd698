/* The names of OpenCL's libraries. */
#pragma once
#include <stdbool.h>

#define OPENCL_LAYER_NAME "libgpprof-opencl.so"

bool module_is_opencl_loader(const char *name);

/* Only those that serve no other API. */
bool module_is_opencl_driver(const char *name);
