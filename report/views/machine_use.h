/* What a report's runs asked of the machine besides CPU time: memory, and turns on a CPU. */
#pragma once
#include <stdbool.h>

#include "profile/profile.h"

typedef struct {
    uint64_t value;
    bool is_missing; /* Some profile does not know it. */
} KnownFigure;

typedef struct {
    KnownFigure peak_rss_bytes; /* Of the largest process. */
    KnownFigure page_faults, runnable_ns;
    uint64_t processes;
    uint64_t displaced_ns; /* The part of `runnable_ns` that a run's own threads cannot have caused. */
} MachineUse;

void machine_use_add(MachineUse *use, const Profile *profile);

/* How many CPUs the run's threads had to share. */
unsigned run_shared_cpus(const RunRow *run);
