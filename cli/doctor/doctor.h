/* The checks of `gpprof doctor`. Each prints its findings on stdout, with their fixes. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef enum {
    FINDING_OK,
    FINDING_LIMITED, /* It works, with less detail. */
    FINDING_FAILED,
    FINDING_ABSENT, /* There is nothing to check. */
} Finding;

typedef enum { FIX_AS_USER, FIX_AS_ROOT, FIX_IN_CONTAINER } FixPlace;

/* Returns `finding`. */
G_GNUC_PRINTF(3, 4) Finding doctor_finding(const char *subject, Finding finding, const char *format, ...);
G_GNUC_PRINTF(2, 3) void doctor_fix(FixPlace place, const char *format, ...);

/* The sampler that a run would use, or NULL. */
const char *doctor_check_host(void);

/* ABSENT with no GPU, FAILED if its work cannot be timed, LIMITED without stalls. `cupti` is as --cupti, or NULL. */
Finding doctor_check_cuda(const char *cupti);

void doctor_check_opencl(void);
