/* All that is known of earlier file formats. The reader brings their rows up to date with it, so that no other code
 * knows that there were any. */
#pragma once
#include "profile/profile.h"

/* Whether a file of that `format` lacks a `column` that was added to `table`, or with NULL the whole table. A missing
 * column reads as NULL, and a missing table as empty. */
bool format_lacks(int format, ProfileTable table, const char *column);

/* `profile` was read from a file of that `format`, and is checked. */
void profile_migrate(Profile *profile, int format);
