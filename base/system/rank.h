/* A process's place in a parallel job, from the variables of Open MPI, MPICH, PMIx and Slurm. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool in_job; /* False, with the other members 0, also for a batch script or a job of one task. */
    unsigned number;
    unsigned job_size;   /* 0 if the launcher does not say. */
    unsigned local_size; /* The job's ranks on this machine; if the launcher does not say, as many as there may be. */
} Rank;

Rank rank_from_environment(void);

/* From the variables that the process started with. Not in a job if they cannot be read. */
Rank rank_of_process(uint32_t pid);
