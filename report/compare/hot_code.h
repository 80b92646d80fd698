/* The vector width of the code around each hot address of a profile.
 *
 * In a tight loop, many samples are charged to the counting at its end. So an address is judged by its neighbours too,
 * as far as the profile holds their bytes. */
#pragma once
#include "base/isa/work.h"
#include "profile/profile.h"

/* How many of the instructions there are of each width. All are 0 if it is not known. */
typedef struct {
    uint8_t counts[WIDTH_COUNT];
} WidthVotes;

/* By frame id. The caller frees it. */
WidthVotes *hot_code_widths(const Profile *profile);
