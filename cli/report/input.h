/* The profiles that a report is of, read a few ahead on other threads, since a job may have thousands. */
#pragma once
#include <stdbool.h>

#include "profile/profile.h"

typedef struct ReportInput ReportInput;

/* `paths` is ended by NULL, and borrowed. */
ReportInput *report_input_create(char **paths, bool with_timeline);
void report_input_destroy(ReportInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReportInput, report_input_destroy)

/* The profile of the next path, which must exist. It also fails if sums over all the profiles could overflow. */
Profile *report_input_next(ReportInput *input, GError **error);
