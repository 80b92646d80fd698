#include "base/system/rank.h"

#include <glib.h>
#include <unistd.h>

#include "base/system/proc_files.h"

/* Slurm gives batch scripts and salloc's shell no step number, or a number from this one up. */
#define FIRST_SPECIAL_SLURM_STEP 0xfffffff0u

static bool read_number(char **variables, const char *variable, unsigned *number)
{
    const char *text = g_environ_getenv(variables, variable);
    guint64 value;
    if (!text || !g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT, &value, NULL))
        return false;
    *number = value;
    return true;
}

static Rank read_rank(char **variables, const char *number_variable, const char *size_variable)
{
    Rank rank = {0};
    rank.in_job = read_number(variables, number_variable, &rank.number);
    if (rank.in_job && size_variable && read_number(variables, size_variable, &rank.job_size) &&
        rank.job_size <= rank.number)
        rank.job_size = 0;
    return rank;
}

/* A batch script is task 0 of SLURM_NTASKS too, though it runs alone. */
static Rank read_slurm_rank(char **variables)
{
    Rank rank =
        read_rank(variables, "SLURM_PROCID",
                  g_environ_getenv(variables, "SLURM_STEP_NUM_TASKS") ? "SLURM_STEP_NUM_TASKS" : "SLURM_NTASKS");
    unsigned step;
    bool in_step = read_number(variables, "SLURM_STEP_ID", &step) || read_number(variables, "SLURM_STEPID", &step)
                       ? step < FIRST_SPECIAL_SLURM_STEP
                       : !g_environ_getenv(variables, "SLURM_JOB_ID");
    return in_step || rank.number > 0 ? rank : (Rank){0};
}

/* The list is by node, as in "2(x3),1". Returns 0 if the list lacks this node. */
static unsigned read_slurm_local_size(char **variables)
{
    const char *list = g_environ_getenv(variables, "SLURM_STEP_TASKS_PER_NODE");
    char *next = (char *)(list ? list : g_environ_getenv(variables, "SLURM_TASKS_PER_NODE"));
    unsigned node = 0;
    read_number(variables, "SLURM_NODEID", &node);
    while (next) {
        guint64 tasks = g_ascii_strtoull(next, &next, 10);
        guint64 nodes = g_str_has_prefix(next, "(x") ? g_ascii_strtoull(next + 2, &next, 10) : 1;
        if (node < nodes)
            return MIN(tasks, G_MAXUINT);
        node -= nodes;
        next = strchr(next, ',');
        next = next ? next + 1 : NULL;
    }
    return 0;
}

static unsigned read_local_size(char **variables, Rank rank, Rank slurm)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "MV2_COMM_WORLD_LOCAL_SIZE",
                                        "PMI_LOCAL_SIZE"};
    unsigned size = 0;
    for (size_t i = 0; !size && i < G_N_ELEMENTS(names); i++)
        read_number(variables, names[i], &size);
    /* If the sizes differ, Slurm's tasks are another launcher's daemons. */
    if (!size && slurm.in_job && slurm.job_size == rank.job_size)
        size = read_slurm_local_size(variables);
    if (!size)
        size = sysconf(_SC_NPROCESSORS_ONLN);
    return rank.job_size ? MIN(size, rank.job_size) : size;
}

static Rank rank_from(char **variables)
{
    /* Slurm comes last: in an allocation, mpirun's processes inherit Slurm's variables from a daemon on each node. */
    static const char *const launchers[][2] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"}, {"PMI_RANK", "PMI_SIZE"}, {"PMIX_RANK", NULL}};
    Rank rank = {0}, slurm = read_slurm_rank(variables);
    for (size_t i = 0; !rank.in_job && i < G_N_ELEMENTS(launchers); i++)
        rank = read_rank(variables, launchers[i][0], launchers[i][1]);
    /* srun --mpi=pmix gives the size in Slurm's variables alone. */
    if (!rank.in_job || (!rank.job_size && slurm.in_job && slurm.number == rank.number))
        rank = slurm;
    if (!rank.in_job || rank.job_size == 1)
        return (Rank){0};
    rank.local_size = read_local_size(variables, rank, slurm);
    return rank;
}

Rank rank_from_environment(void)
{
    return rank_from(environ);
}

Rank rank_of_process(uint32_t pid)
{
    g_autoptr(GString) text = proc_read(pid, pid, "environ");
    g_autoptr(GPtrArray) variables = g_ptr_array_new();
    for (size_t at = 0; text && at < text->len; at += strlen(text->str + at) + 1)
        g_ptr_array_add(variables, text->str + at);
    g_ptr_array_add(variables, NULL);
    return rank_from((char **)variables->pdata);
}
