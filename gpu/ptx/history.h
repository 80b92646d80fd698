/* Which stretches of a walk must have come before which: the dominator tree of the paths that have been taken.
 * A branch that cannot be decided begins a stretch for each way, and so does each meeting of ways. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef uint32_t Stretch;

/* A new history has only stretch 0, which comes before all others. */
GArray *history_create(void);

Stretch history_follow(GArray *history, Stretch before);

/* Whether every way to `later` goes through `earlier`, which may be the same. */
bool history_always_precedes(const GArray *history, Stretch earlier, Stretch later);

/* A new stretch, which both `first` and `second` lead to. */
Stretch history_join(GArray *history, Stretch first, Stretch second);

/* The nearest other stretch that always precedes `stretch`; 0 for 0. */
Stretch history_dominator(const GArray *history, Stretch stretch);

/* Gives the two stretches that `stretch` joins. False if it is no join. */
bool history_ways_in(const GArray *history, Stretch stretch, Stretch ways[2]);
