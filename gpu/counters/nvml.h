/* Reads NVIDIA's GPUs through the management library of their driver, which is loaded at run time. */
#pragma once
#include "gpu/counters/reading.h"

typedef struct Nvml Nvml;

/* NULL if the library is missing or has no driver to talk to; with an error if it fails in another way. */
Nvml *nvml_open(GError **error);
void nvml_close(Nvml *nvml);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Nvml, nvml_close)

/* Appends a reading for each GPU. */
void nvml_read(Nvml *nvml, GPtrArray *readings);
