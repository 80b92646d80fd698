/* The pass that gives <kernel> its children, from the cause that was recorded with it: <page faults>, and a label for
 * each system call. It comes last, so for every other pass <kernel> is a leaf. */
#pragma once
#include "profile/profile.h"

void kernel_causes_add(Profile *profile);
