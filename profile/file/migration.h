/* Migration from earlier file formats. The reader brings old rows up to date here, so no other code knows of them. */
#pragma once
#include "profile/profile.h"

/* Whether a file of that `format` lacks a `column` that was added to `table`, or with NULL the whole table. A missing
 * column reads as NULL, and a missing table as empty. */
bool format_lacks(int format, ProfileTable table, const char *column);

/* `profile` was read from a file of that `format`, and has passed checks.h. */
void profile_migrate(Profile *profile, int format);
