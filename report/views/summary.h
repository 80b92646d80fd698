/* The totals of a report's profiles, whatever its tables leave out. Its text is fit to show. */
#pragma once
#include "profile/ending.h"
#include "report/views/api_use.h"
#include "report/views/machine_use.h"
#include "report/views/recorded_notices.h"
#include "report/views/thread_use.h"

typedef struct {
    char *uuid, *name;
    GpuApi api;
    bool is_cpu;
    uint64_t busy_ns;
    unsigned profiles;
} DeviceUse;

typedef struct {
    unsigned profiles;
    char *command;         /* Of the first profile. */
    Ending ending;         /* The worst. */
    uint32_t frequency_hz; /* As asked for; 0 if there was no sampler, or the profiles differ. */
    uint32_t cpus;         /* 0 if the profiles differ. */
    unsigned profiles_by_sampler[SAMPLER_KINDS], blocked_profiles;
    bool concurrent; /* The profiles are ranks of one job. */
    bool from_gmon;  /* It has no wall time, and no stacks: all times but self times are estimates. */

    uint64_t wall_ns, cpu_ns, gpu_ns, gpu_busy_ns, gpu_wait_ns, sampled_ns, unsampled_ns;
    uint64_t cpu_kernel_ns; /* Of the CPU time: running the kernels and copies of a device that is the CPU. */
    uint64_t spinning_ns;
    uint64_t mpi_wait_ns, blocked_mpi_wait_ns; /* Of the CPU time, and of the blocked time. */
    double partial_periods_ns; /* The most that threads can have left unsampled: a period each, on each CPU. */
    /* Off the CPU, summed over threads: no part of the CPU time above, nor of the sample counts below. */
    uint64_t blocked_ns, blocked_gpu_wait_ns;
    /* The wall time of runs that could have sampled blocked time and did not, and its part with nothing runnable. */
    uint64_t unwatched_ns, unwatched_idle_ns;
    uint64_t samples, lost_samples, truncated_samples, estimated_samples;
    uint64_t truncated_ns, estimated_ns; /* Samples need not weigh the same. */
    uint64_t stackless_ns;               /* In the kernel with no user stack, as during exec: neither whole nor cut. */
    uint64_t operations, truncated_operations, truncated_gpu_ns; /* The last two are of cut launch stacks. */
    uint64_t lost_gpu_records, untimed_operations;
    ThreadUse thread_use;
    MachineUse machine_use;
    GPtrArray *devices;   /* DeviceUse, of those that ran something. */
    GPtrArray *api_calls; /* ApiUse, longest first. */
    GPtrArray *notices;   /* char *, each once. */
    RecordedNotices *recorded_notices;

    /* private */
    Pool *pool;
    GHashTable *devices_by_uuid, *api_calls_by_name;
} Summary;

/* CPU time that no sample stands for. */
typedef struct {
    uint64_t kernel_ns, unsampled_ns;
} MissingTime;

void summary_init(Summary *summary, Pool *pool);
/* The profile's passes are done. */
MissingTime summary_add(Summary *summary, const Profile *profile);
void summary_add_api_calls(Summary *summary, const Profile *profile, const bool *kept_processes);
G_GNUC_PRINTF(2, 3) void summary_notice(Summary *summary, const char *format, ...);

/* Whether the sampler of any profile has that trait. */
bool summary_has_sampler(const Summary *summary, SamplerTrait trait);

/* The number of samples that would stand for that time. */
uint64_t summary_periods(const Summary *summary, uint64_t ns);

/* After the last profile: adds the profiles' own notices. */
void summary_finish(Summary *summary);

/* The CPU time spent waiting for other threads, for other ranks or for a GPU. */
uint64_t summary_spinning_ns(const Summary *summary);

/* CPU seconds of work in each second of wall time, and the threads that were there to do it. Spinning is no work. */
double summary_parallelism(const Summary *summary);
uint64_t summary_threads_at_once(const Summary *summary);
