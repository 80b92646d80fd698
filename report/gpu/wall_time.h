/* The division of GPU programs' wall time, summed over profiles. It covers whole runs, whatever the filter, and keeps
 * no pointer into a profile.
 *
 * The times when a device ran and when the host was in a blocking call are exact. Whether the host worked otherwise,
 * and in what code, comes from its samples. */
#pragma once
#include "base/pool.h"
#include "report/gpu/device_overlap.h"
#include "report/gpu/launch_sites.h"
#include "report/views/summary.h"

typedef enum {
    WALL_BOTH_WORKING,
    WALL_HOST_WAITING, /* A device works and the host does not. */
    WALL_GPU_IDLE,     /* The host works and no device does. */
    WALL_NEITHER,
    WALL_START_UP,
    WALL_PARTS
} WallPart;

/* A share of a WallPart: a task, a host function with its main line, or the calls that set something up. */
typedef struct {
    SourceLocation at; /* For set-up calls, their caller; all 0 if that is not known. */
    const char *name;  /* Only for start-up and rebuilds: an API function, or a phrase for time in no call. */
    uint64_t ns;
    uint64_t calls, calls_ns; /* `calls_ns` includes time in which a device worked. */
    uint64_t line_ns;         /* private */
} WallShare;

typedef struct {
    /* All is 0 or empty if no profile has GPU work that can be divided. For a job's ranks, the times down to
     * `start_up` and each `idle_ns` are the mean rank's shares of the job's wall time. */
    unsigned profiles;
    uint64_t wall_ns;
    uint64_t parts_ns[WALL_PARTS]; /* They add up to `wall_ns`. */
    uint64_t in_empty_waits_ns;    /* The part of WALL_NEITHER in blocking calls. */
    uint64_t profiler_start_up_ns; /* The part of WALL_START_UP that is the profiler's own. */
    uint64_t profiler_idle_ns;     /* The part of WALL_GPU_IDLE that is the profiler's own. */
    uint64_t preparing_ns;         /* The part of WALL_GPU_IDLE before a first kernel. */
    uint64_t finishing_ns;         /* The part of WALL_GPU_IDLE in the program after the last operation. */
    GPtrArray *waited_for;         /* WallShare, longest first. They add up to WALL_HOST_WAITING. */
    GPtrArray *idle_during;        /* Likewise, to WALL_GPU_IDLE. */
    GPtrArray *start_up;           /* Likewise, to WALL_START_UP. */
    GPtrArray *rebuilds;           /* WallShare, longest first and summed even over ranks. They are no start-up. */
    GPtrArray *launch_sites;       /* LaunchSite, by `idle_ns`. */
    GPtrArray *devices;            /* DeviceOverlap, busiest first. */
    uint64_t hidden_ns;        /* The part of WALL_BOTH_WORKING with no thread in a GPU call, summed even over ranks. */
    uint64_t launch_extras_ns; /* Launch calls' time in the profiler or in set-up, summed over ranks. */
    bool host_assumed;         /* With no samples, the host is taken to work outside blocking calls. */
    bool kernel_unsampled;     /* Time in the operating system's kernel counts as no work. */
    const char *why_missing;   /* For profiles with GPU work that are left out; else NULL. */

    /* private */
    Pool *pool;
    GHashTable *by_function, *by_line, *set_ups[2], *sites_index, *devices_index;
    uint64_t all_wall_ns; /* With the profiles that are left out. */
    uint64_t short_kernels, short_kernels_ns;
} WallTime;

WallTime *wall_time_create(Pool *pool);

void wall_time_add(WallTime *wall, const Profile *profile, FunctionTable *table, const CodeRoles *roles);

/* Once the summary's wall time is final. Adds a notice if kernels are so short that tracing distorts them. */
void wall_time_finish(WallTime *wall, Summary *summary);
