/* What a function's name and module say of its part in an MPI call. Distributions strip their MPI libraries, so most
 * of the names here are exported ones. */
#pragma once
#include <stdbool.h>

#include "profile/known_libraries.h"

typedef enum {
    MPI_TRAIT_POLLS = 1,  /* It looks for news from other ranks, or gives up the CPU. */
    MPI_TRAIT_ENGINE = 2, /* It polls, and its library never spins for long without calling it. */
    MPI_TRAIT_WORKS = 4,  /* It copies, packs, reduces, allocates or delivers. */
} MpiTrait;

/* Of a function that runs within an MPI call. */
unsigned mpi_function_traits(const char *name, LibraryKind library);

/* The call's name in the standard, as MPI_Allreduce for PMPI_Allreduce, ompi_allreduce_f or mpi_allreduce_f08ts_; NULL
 * if the function is no way into MPI. The caller frees it. */
char *mpi_call_name(const char *function, LibraryKind library);

typedef enum {
    MPI_CALL_MIXED,  /* It may both move data and wait, as MPI_Allreduce does. */
    MPI_CALL_WAITS,  /* It has no data of its own, as MPI_Barrier. */
    MPI_CALL_LOCAL,  /* It needs no other rank, as MPI_Pack or MPI_Isend. */
    MPI_CALL_OF_FILE /* If it blocks, that may be for the disk. */
} MpiCallKind;

/* `call` is from mpi_call_name. */
MpiCallKind mpi_call_kind(const char *call);
