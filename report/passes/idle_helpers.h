/* The pass that drops the blocked samples of a GPU runtime's or an agent's own threads, which would drown the program's
 * blocked time. */
#pragma once
#include "profile/profile.h"

/* It needs the labels of runtime_frames_fold. */
void idle_helpers_drop(Profile *profile);
