/* The pass that drops the blocked samples of the threads of a GPU's runtime, of MPI or of an agent, which would drown
 * the program's blocked time. */
#pragma once
#include "profile/profile.h"

/* It needs the labels of runtime_frames_fold and mpi_calls_fold. */
void idle_helpers_drop(Profile *profile);
