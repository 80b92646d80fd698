/* Puts the layer under an ICD loader that has no layers, such as the CUDA toolkit's.
 *
 * Such a loader takes this library for a driver, from OCL_ICD_FILENAMES. It offers no platform, but loads the real
 * drivers as the loader does, and writes the layer's functions into the tables through which every loader calls
 * them. So nothing is loaded into a program that has no loader, and it does not matter how the program found its own.
 */
#pragma once
#include "gpu/agent/opencl/layer.h"

/* What the table of `object` held before. For NULL, that of the first platform. Thread-safe once the loader has begun.
 */
const cl_icd_dispatch *driver_tables_original(const void *object);
