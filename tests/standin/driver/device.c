/* What the driver says of its devices. */
#include <stdio.h>

#include "call.h"
#include "init.h"

static CUresult device_check(CUdevice device)
{
    return (uint32_t)device < device_count() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

static CUresult device_read_attribute(CUdevice device, CUdevice_attribute attribute, int *value)
{
    if (attribute != CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
        standin_fail("device attribute %d is not modelled", attribute);
    *value = DEVICE_MAJOR;
    return device_check(device);
}

CUresult cuDeviceGetCount(int *count)
{
    DRIVER_ENTER(cuDeviceGetCount, count);
    return DRIVER_LEAVE_AFTER(*count = device_count());
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    DRIVER_ENTER(cuDeviceGet, device, ordinal);
    *device = ordinal;
    return DRIVER_LEAVE(device_check(ordinal));
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    DRIVER_ENTER(cuDeviceGetName, name, len, dev);
    snprintf(name, len, DEVICE_NAME);
    return DRIVER_LEAVE(device_check(dev));
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    DRIVER_ENTER(cuDeviceGetAttribute, pi, attrib, dev);
    return DRIVER_LEAVE(device_read_attribute(dev, attrib, pi));
}
