/* How the addresses of a gmon.out, which names no build, fit a program. */
#pragma once
#include "symbolizer/elf/object_file.h"
#include "symbolizer/gmon/file.h"

/* Whether the histogram, and the arcs from `first_arc` on, can be from `program`. The error is a phrase. */
bool gmon_check_program(const GmonRecords *records, guint first_arc, const ObjectFile *program, GError **error);

/* The arcs that lead to the program's own code, not to a library's that was built with -pg. The caller frees them. */
GArray *gmon_arcs_within(const GmonRecords *records, const ObjectFile *program);
