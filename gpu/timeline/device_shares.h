/* How kernels that run at once divide their device's time, and so its PC samples. */
#pragma once
#include "gpu/timeline/span_queue.h"
#include "profile/builder.h"

typedef struct DeviceShares DeviceShares;

DeviceShares *device_shares_create(ProfileBuilder *builder);
void device_shares_destroy(DeviceShares *shares);

/* Marks `task` as a kernel. Operations of unmarked tasks are ignored. */
void device_shares_note_kernel(DeviceShares *shares, ProfileId task);

/* Beginnings and ends must come in order of `time_ns`. */
void device_shares_begin(DeviceShares *shares, const Span *operation, uint64_t time_ns);
void device_shares_end(DeviceShares *shares, const Span *operation, uint64_t time_ns);

/* Adds the rows, once every operation has ended. */
void device_shares_finish(DeviceShares *shares);
