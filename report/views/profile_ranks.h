/* The ranks that one profile holds: its run, if gpprof ran as a rank, or else its processes, if gpprof ran the
 * launcher. */
#pragma once
#include "base/pool.h"
#include "profile/ending.h"

/* One run of a rank. A rank that is in several profiles has one for each. */
typedef struct {
    uint32_t number;
    char *host; /* Fit to show, or NULL. */
    Ending ending;
    uint32_t job_size; /* 0 if not known. */
    int64_t start_s;   /* Since 1970, or 0. */
    uint64_t wall_ns, cpu_ns, gpu_ns;

    /* Of what the filter keeps. So that each compares with the wall time, threads side by side count as the one with
     * most, and those that follow one another are added. */
    uint64_t compute_ns; /* On a CPU, outside MPI, and waiting for nothing. */
    uint64_t mpi_wait_ns, mpi_work_ns;
    uint64_t held_ns; /* The thread that calls MPI is known to wait for something else, as a disk or a GPU. */
} RankRun;

typedef struct {
    GArray *list;       /* RankRun, with no host or start, and of its times only the wall time. */
    guint *of_thread;   /* By thread id, which may be 0: a position in `list`, from 1, or 0. */
    bool of_launcher;   /* The ranks are processes. */
    bool has_many_jobs; /* Processes have the same rank, so none is listed. */
} ProfileRanks;

ProfileRanks profile_ranks_find(Pool *pool, const Profile *profile);
