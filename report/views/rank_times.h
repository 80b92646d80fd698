/* How each rank's time divides into computing, waiting in MPI and MPI's own work. */
#pragma once
#include "report/tree/selection.h"
#include "report/views/profile_ranks.h"

/* Sets those times in `ranks->list`, and for a launcher's ranks also the CPU time, which is then the sampled part. */
void rank_times_measure(const ProfileRanks *ranks, Selection *selection);

/* The rest of the rank's wall time: off the CPU, waiting for its own threads or a GPU, or not sampled. */
static inline uint64_t rank_other_ns(const RankRun *rank)
{
    return rank->wall_ns - MIN(rank->wall_ns, rank->compute_ns + rank->mpi_wait_ns + rank->mpi_work_ns);
}
