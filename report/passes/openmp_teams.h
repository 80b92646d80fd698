/* OpenMP teams: which workers serve which opening thread. No record says so, but a team is busy when its opener is. */
#pragma once
#include "report/passes/openmp_shape.h"

/* By thread id, a number that an opener shares with its workers. Teams that cannot be told apart share a number, but
 * never across processes. The caller frees the array. */
ProfileId *openmp_teams_find(const Profile *profile, const OpenmpShapes *shapes);
