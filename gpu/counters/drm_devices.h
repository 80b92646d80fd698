/* The GPUs that Linux's graphics drivers list in sysfs, and what they say there. */
#pragma once
#include "gpu/counters/reading.h"

typedef struct {
    char *folder; /* NULL for one that is known only from its clients. */
    char *driver;
    char *pci_address; /* Empty if it is not on that bus. */
} DrmDevice;

/* The devices under `root`/sys that can render or compute. The array frees them. */
GPtrArray *drm_devices_list(const char *root);

/* The position of the device with that PCI address or, lacking an address, with a `node` such as renderD128; or -1. */
int drm_devices_find(const GPtrArray *devices, const char *root, const char *pci_address, const char *node);

/* Adds a device that sysfs does not show, as in some containers, unless it is listed already. Returns its position. */
int drm_devices_add_unlisted(GPtrArray *devices, const char *driver, const char *pci_address);

/* Appends a reading with the device's name and the figures of sysfs, which cover every user. */
GpuReading *drm_device_read(const DrmDevice *device, GPtrArray *readings);
