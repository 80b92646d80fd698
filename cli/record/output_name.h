/* Turns the name given with -o into this run's own. %r is the rank, %p gpprof's pid, %h the host and %% a %; any other
 * % stands for itself. In a job, a name that ranks could share gets the rank before its extension. */
#pragma once
#include "base/system/rank.h"

/* The caller frees the results. */
char *output_name_expand(const char *name, Rank rank);

/* A word for the shell that matches every rank's file. */
char *output_name_pattern(const char *name, Rank rank);

/* Whether the name is the same from one job to the next, and tells ranks apart by their number alone. */
bool output_name_is_reused(const char *name);
