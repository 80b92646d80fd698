/* The pass that says what a thread that is blocked in futex waits for, in the label of report/code/lock_code.h. The
 * kind comes from the functions that wait, and the name from the variable that the recording put into the stack. It
 * comes first, since to other passes that variable would look like code. */
#pragma once
#include "profile/profile.h"

void lock_waits_name(Profile *profile);
