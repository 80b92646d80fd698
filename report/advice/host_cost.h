/* From the time of some samples to wall time. Threads and ranks may run side by side or take turns, and do each in
 * different parts of a run. So each run is cut into slices, which are judged apart. In a slice, dropping the samples
 * saves their time divided by the number of threads at work, or at best all that the thread with most of them has. */
#pragma once
#include "base/pool.h"
#include "profile/profile.h"

/* Wall time: of the job, for ranks, and otherwise summed over profiles. */
typedef struct {
    double likely_ns; /* It decides whether there is a finding, since chance inflates the greatest of many threads. */
    double most_ns;
} Saving;

/* How many threads work in each slice. It owns the costs. */
typedef struct HostClock HostClock;

HostClock *host_clock_create(Pool *pool);

/* Around each profile. Work is CPU time that is not spent spinning. */
void host_clock_begin_profile(HostClock *clock, const RunRow *run);
void host_clock_add_work(HostClock *clock, const SampleRow *sample);
void host_clock_end_profile(HostClock *clock);

/* The wall time that a thread takes for each second of CPU time, with its share of the wait for a CPU. */
double host_clock_stretch(const HostClock *clock);

/* Some samples of any number of profiles. */
typedef struct HostCost HostCost;

HostCost *host_cost_create(HostClock *clock);
void host_cost_add(HostCost *cost, const SampleRow *sample);

/* Summed over threads and profiles. */
uint64_t host_cost_ns(const HostCost *cost);

/* `concurrent` says that the profiles are ranks of one job. */
Saving host_cost_saving(const HostCost *cost, const HostClock *clock, bool concurrent);
