/* Reads the GPUs of Linux's own drivers: AMD, Intel, Mali, Adreno and others. It opens no device. */
#pragma once
#include "gpu/counters/reading.h"

typedef struct DrmCounters DrmCounters;

/* `root` is the folder that has dev, proc and sys. */
DrmCounters *drm_counters_create(const char *root);
void drm_counters_destroy(DrmCounters *counters);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DrmCounters, drm_counters_destroy)

/* Appends a reading for each GPU. A client's use of the engines is known from the second reading that sees the
 * client. */
void drm_counters_read(DrmCounters *counters, uint64_t now_ns, GPtrArray *readings);
