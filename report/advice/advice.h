/* What would shorten a GPU program's wall time: a few findings, each with its evidence. It is of whole runs.
 * gpprof-gpu(7) says when each is made. */
#pragma once
#include "report/advice/habits.h"
#include "report/gpu/wall_time.h"

/* What a finding's seconds are taken from. No two findings count the same operation, but several may count a gap. */
enum { FROM_HOST_WORK = 1, FROM_EMPTY_WAITS = 2, FROM_GAPS = FROM_HOST_WORK | FROM_EMPTY_WAITS, FROM_OPERATIONS = 4 };

/* Its text is fit to show. */
typedef struct {
    const char *kind;
    uint64_t ns; /* The most wall time that it could save. */
    char *title, *evidence, *remedy;
    CodePlace place;
    unsigned overlaps; /* Bit N is set if finding N, from 0, may count some of the same seconds. */
    unsigned sources;
} Finding;

typedef struct {
    GPtrArray *findings; /* Largest first, once finished. NULL if there is no GPU work to judge. */
    uint64_t wall_ns;    /* What they are parts of. */

    Habits habits; /* private */
} Advice;

Advice *advice_create(void);
void advice_destroy(Advice *advice);

void advice_add(Advice *advice, const Profile *profile, FunctionTable *table, const CodeRoles *roles);

/* Once the summary, the wall time, the functions and their details are finished. */
void advice_finish(Advice *advice, const Summary *summary, const WallTime *wall);
