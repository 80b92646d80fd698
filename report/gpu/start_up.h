/* What a GPU program's start-up was spent on, and the builds that it repeats later. */
#pragma once
#include "report/gpu/launch_sites.h"

/* A part of the start-up, or builds that repeat an earlier one. */
typedef struct {
    const char *name;       /* An API function, or words for what no call stands for. */
    const Function *caller; /* The program's own function, with its line; NULL and 0 if not known. */
    const char *file;
    uint32_t line;
    uint64_t calls, calls_ns;
    uint64_t ns; /* With no device at work. */
} SetUp;

/* Adds one profile to two arrays of SetUps. `parts_ns` is the start-up time in each state. */
void start_up_add(GPtrArray *start_up, GPtrArray *rebuilds, const Profile *profile, FunctionTable *table,
                  OwnCodeFinder *finder, const uint64_t parts_ns[PHASE_STATES]);
