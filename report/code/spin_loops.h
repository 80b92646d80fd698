/* Tells from the bytes that a profile keeps at a hot address whether an OpenMP runtime spins there. */
#pragma once
#include <stdbool.h>

#include "profile/profile.h"

bool spin_loop_is_at(const Profile *profile, const InstructionRow *instruction);
