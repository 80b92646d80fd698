/* The pass that folds the insides of an MPI library into the call that the program made, with <MPI wait> beneath it
 * where the call spins or blocks. The library's own threads and its launchers become <MPI runtime>. */
#pragma once
#include "profile/profile.h"

/* It also gives samples their flags for MPI. */
void mpi_calls_fold(Profile *profile);
