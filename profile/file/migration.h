/* Brings the rows of an earlier format up to date, so that no other code knows that there were any. */
#pragma once
#include "profile/profile.h"

/* `profile` was read from a file of that `format`, and is checked. */
void profile_migrate(Profile *profile, int format);
