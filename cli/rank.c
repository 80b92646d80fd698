#include "cli/rank.h"

#include <glib.h>

/* Slurm gives batch scripts and salloc's shell no step number, or one of these. */
#define FIRST_SPECIAL_SLURM_STEP 0xfffffff0u

static bool read_number(const char *variable, unsigned *number)
{
    const char *text = g_getenv(variable);
    guint64 value;
    if (!text || !g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT, &value, NULL))
        return false;
    *number = value;
    return true;
}

static Rank read_rank(const char *number_variable, const char *size_variable)
{
    Rank rank = {0};
    rank.in_job = read_number(number_variable, &rank.number);
    if (rank.in_job && size_variable && read_number(size_variable, &rank.job_size) && rank.job_size <= rank.number)
        rank.job_size = 0;
    return rank;
}

/* A batch script is task 0 of SLURM_NTASKS too, though it runs alone. */
static Rank read_slurm_rank(void)
{
    Rank rank = read_rank("SLURM_PROCID", g_getenv("SLURM_STEP_NUM_TASKS") ? "SLURM_STEP_NUM_TASKS" : "SLURM_NTASKS");
    unsigned step;
    bool in_step = read_number("SLURM_STEP_ID", &step) || read_number("SLURM_STEPID", &step)
                       ? step < FIRST_SPECIAL_SLURM_STEP
                       : !g_getenv("SLURM_JOB_ID");
    return in_step || rank.number > 0 ? rank : (Rank){0};
}

Rank rank_from_environment(void)
{
    /* Slurm comes last: inside an allocation, mpirun's processes inherit its variables from a daemon on each node. */
    static const char *const launchers[][2] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"}, {"PMI_RANK", "PMI_SIZE"}, {"PMIX_RANK", NULL}};
    Rank rank = {0}, slurm = read_slurm_rank();
    for (size_t i = 0; !rank.in_job && i < G_N_ELEMENTS(launchers); i++)
        rank = read_rank(launchers[i][0], launchers[i][1]);
    /* srun --mpi=pmix gives the size in Slurm's variables alone. */
    if (!rank.in_job || (!rank.job_size && slurm.in_job && slurm.number == rank.number))
        rank = slurm;
    return rank.job_size == 1 ? (Rank){0} : rank;
}
