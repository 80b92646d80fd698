#include "report/views/rank_times.h"

typedef struct {
    uint64_t cpu_ns, compute_ns, mpi_wait_ns, mpi_work_ns, held_ns;
} ThreadTimes;

static bool is_in_openmp_wait(const Profile *profile, ProfileId stack)
{
    for (LabelKind label = LABEL_KERNEL; stack && label; stack = profile_stack(profile, stack)->caller) {
        label = profile_frame_module(profile, profile_stack(profile, stack)->frame)->label.kind;
        if (label == LABEL_OPENMP_WAIT)
            return true;
    }
    return false;
}

static void add_sample(ThreadTimes *times, Selection *selection, const SampleRow *sample)
{
    times->cpu_ns += sample->flags & SAMPLE_BLOCKED ? 0 : sample->weight_ns;
    if (sample->flags & SAMPLE_OF_MPI_HELPER)
        return;
    uint64_t ns = selection_value(selection, sample);
    if (sample->flags & SAMPLE_IN_GPU_WAIT)
        times->held_ns += sample->weight_ns;
    else if (sample->flags & SAMPLE_IN_MPI)
        *(sample->flags & SAMPLE_IN_MPI_WAIT ? &times->mpi_wait_ns : &times->mpi_work_ns) += ns;
    else if (sample->flags & SAMPLE_BLOCKED || is_in_openmp_wait(selection->profile, sample->stack))
        times->held_ns += ns;
    else
        times->compute_ns += ns;
}

void rank_times_measure(const ProfileRanks *ranks, Selection *selection)
{
    const Profile *profile = selection->profile;
    g_autofree ThreadTimes *threads = g_new0(ThreadTimes, profile_count(profile, TABLE_THREAD) + 1);
    PROFILE_FOR_EACH_TIME_SAMPLE (sample, profile)
        if (ranks->of_thread[sample->thread])
            add_sample(&threads[sample->thread], selection, sample);

    for (ProfileId thread = 0; thread <= profile_count(profile, TABLE_THREAD); thread++) {
        if (!ranks->of_thread[thread])
            continue;
        RankRun *rank = &g_array_index(ranks->list, RankRun, ranks->of_thread[thread] - 1);
        const ThreadTimes *times = &threads[thread];
        if (times->mpi_wait_ns + times->mpi_work_ns > rank->mpi_wait_ns + rank->mpi_work_ns)
            rank->held_ns = times->held_ns;
        rank->cpu_ns += ranks->of_launcher ? times->cpu_ns : 0;
        rank->compute_ns = MAX(rank->compute_ns, times->compute_ns);
        rank->mpi_wait_ns = MAX(rank->mpi_wait_ns, times->mpi_wait_ns);
        rank->mpi_work_ns = MAX(rank->mpi_work_ns, times->mpi_work_ns);
    }
}
