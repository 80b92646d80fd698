/* The view by loop. A loop's total is what a timer around it would show: its code, and all that it calls or waits for.
 * Its self cost is its code outside the loops within it, and what the kernel, the language's runtime and hidden code do
 * for that code. So no second is in the self cost of two loops. */
#pragma once
#include "report/views/source_loops.h"

/* A loop, or a line whose time no loop explains. No two have the same seconds. Values are in the shown metric. */
typedef struct {
    SourceLocation at; /* Of a line. */
    const Loop *loop;  /* NULL for a line. The key ends here. */
    uint64_t value;
    const Function *callee; /* What does the most work for it, or NULL. */
    uint64_t callee_value;
} HotSpot;

typedef struct {
    /* Once finished: */
    GPtrArray *list;  /* The Loops that have a cost, each before those within it, and the costlier first. */
    GPtrArray *spots; /* HotSpots, largest first. */
    uint64_t work;    /* What loops and lines could have: all but the waits and the like. */

    /* private */
    SourceLoops *source;
    GHashTable *spots_by_key, *callees;
    uint64_t *values[LOOP_MEASURES]; /* Of the present profile, by stack. */
} Loops;

Loops *loops_create(Pool *pool);

/* These read one profile after another. `measure` is LOOP_SHOWN or LOOP_TIME. */
void loops_begin_profile(Loops *loops, const Selection *selection);
void loops_end_profile(Loops *loops, const Selection *selection);

static inline void loops_add(Loops *loops, ProfileId stack, int measure, uint64_t value)
{
    loops->values[measure][stack] += value;
}

void loops_finish(Loops *loops);

/* Whether the width and stride of `loop->code` speak for the loop, as an innermost one, or one whose own code has most
 * of its cost. */
bool loop_code_is_telling(const Loop *loop);
