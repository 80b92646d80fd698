/* An OpenMP runtime's spin loops, recognised from the bytes that a profile keeps at a hot address. */
#pragma once
#include <stdbool.h>

#include "profile/profile.h"

bool spin_loop_is_at(const Profile *profile, const InstructionRow *instruction);
