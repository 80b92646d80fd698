/* Which worker serves which of a process's threads. No record says so, but a team is busy when its opener is. */
#pragma once
#include "report/passes/openmp_shape.h"

/* By thread id, a number that an opener shares with its workers. Teams that cannot be told apart share one; those of
 * different processes never do. The caller frees the array. */
ProfileId *openmp_teams_find(const Profile *profile, const OpenmpShapes *shapes);
