/* Advice for host code: a few findings, each with its evidence, on what would shorten the wall time. It covers whole
 * runs only. gpprof-report(1) says when each finding is made.
 *
 * To add a rule:
 * 1. Define a HostRule (host_rule.h) in a file of its own. rule_allocation.c is a short one.
 * 2. Add its name to HOST_RULES in host_advice.c.
 * 3. Give its kind a row in the table of gpprof-report(1), with its thresholds. */
#pragma once
#include "report/advice/host_rule.h"

typedef struct {
    GPtrArray *findings; /* Largest first, once finished. NULL if there is no wall time to judge. */
    double stretch;      /* Once finished: see host_clock_stretch. */

    /* private */
    Pool *pool;
    HostClock *clock;
    void **states; /* By rule. */
} HostAdvice;

HostAdvice *host_advice_create(Pool *pool);

void host_advice_add(HostAdvice *advice, const Profile *profile, FunctionTable *table, const CodeRoles *roles);

/* Once the views and the functions' names are finished. */
void host_advice_finish(HostAdvice *advice, HostViews views);
