/* Operands in gprof's order: a program, then the gmon.out files that it wrote. Lists of paths are ended by NULL. */
#pragma once
#include "profile/profile.h"

#define DEFAULT_GMON "gmon.out"

/* The sum of the files after the program, or DEFAULT_GMON if there are none, with estimated callers. */
Profile *report_gmon_read(char **paths, GError **error);
