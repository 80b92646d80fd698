/* Usage: job MS_OF_RANK_0 MS_OF_OTHERS [operator|threads]
 * Each rank computes for that long in all, over several steps that end in a reduction. With `operator`, the reduction's
 * own function takes 100 ms. With `threads`, each of a rank's OpenMP threads does that computing. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "../spin.h"

enum { STEPS = 4 };

NOINLINE static void compute(double ms)
{
    spin(ms);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the types. */
static void combine(void *from, void *to, int *count, MPI_Datatype *type)
{
    (void)from, (void)to, (void)count, (void)type;
    spin(100.0 / STEPS);
}

int main(int argc, char **argv)
{
    int rank, provided, value = 0;
    const char *mode = argc > 3 ? argv[3] : "";
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Op operation = MPI_SUM;
    if (strcmp(mode, "operator") == 0)
        MPI_Op_create(combine, 1, &operation);
    double ms = strtod(argv[rank ? 2 : 1], NULL) / STEPS;
    for (int step = 0; step < STEPS; step++) {
#pragma omp parallel num_threads(2) if (strcmp(mode, "threads") == 0)
        compute(ms);
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, operation, MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
