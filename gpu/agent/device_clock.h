/* Puts a device's times on CLOCK_MONOTONIC, given only that some of them fell within known host intervals. It
 * follows a clock that drifts or is set. Not thread-safe; all zero is a clock of which nothing is known.
 *
 * It intersects those intervals and fits the drift. In OpenCL, for one, a command's "queued" time lies within its
 * enqueuing call. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* At `device_ns`, the host's clock was ahead by between `low_ns` and `low_ns + width_ns`. */
typedef struct {
    uint64_t device_ns, low_ns;
    int64_t width_ns;
} ClockFix;

typedef struct {
    bool known;
    ClockFix first, latest;
    double drift; /* The offset's gain per nanosecond. */
} DeviceClock;

/* The device read `device_ns` at some time from `earliest_ns` to `latest_ns`. */
void device_clock_observe(DeviceClock *clock, uint64_t device_ns, uint64_t earliest_ns, uint64_t latest_ns);

/* Errs early, by about the shortest recent delay from `earliest_ns` to the device's reading. */
uint64_t device_clock_to_host(const DeviceClock *clock, uint64_t device_ns);
