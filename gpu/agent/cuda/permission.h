/* Whether this process may use the GPU's counters. It must be known beforehand: CUPTI accepts the request for PC
 * samples, fails at the first launch, and stops tracing too. */
#pragma once

#define PERMISSION_CURE                                                                                                \
    "run with CAP_SYS_ADMIN (from driver R565, CAP_PERFMON is enough), or load the driver with "                       \
    "NVreg_RestrictProfilingToAdminUsers=0"

typedef enum { PERMISSION_GRANTED, PERMISSION_REFUSED, PERMISSION_UNKNOWN } Permission;

/* `proc` is where the proc file system is mounted. */
Permission permission_for_counters(const char *proc);
