/* Makes a profile of gprof's gmon.out files and the program that wrote them. */
#pragma once
#include "profile/profile.h"
#include "symbolizer/elf/object_file.h"
#include "symbolizer/gmon/file.h"

/* The profile's samples have stacks of one frame, and its calls are in the call_count table. As in gprof, inlined code
 * is part of the function that it is in. `command` says what the profile was made from; `written` is the time of the
 * oldest gmon.out. */
Profile *gmon_profile_create(const GmonRecords *records, const ObjectFile *program, const char *command,
                             time_t written);
