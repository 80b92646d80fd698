/* Ways: the shortest chains of calls between the functions of a call graph's cycles. Ways from one function share their
 * first calls. */
#pragma once
#include "base/pool.h"
#include "profile/profile.h"

/* Numbered from 1. */
typedef struct {
    ProfileId frame; /* The frame that makes the way's last call. */
    guint outer;     /* The way to that frame's function, or 0. */
    guint length;
} CycleWay;

typedef struct CycleWays CycleWays;

/* Functions are numbered below `functions`. */
CycleWays *cycle_ways_create(Pool *pool, guint functions);

/* Add all calls before the first search. Of equally short ways, the one whose last call was added first is taken. */
void cycle_ways_add_call(CycleWays *ways, ProfileId caller, ProfileId callee, ProfileId frame);

/* Returns the number of the way from `from` to `to`, which must be different functions with a way between them.
 * Consecutive calls with the same `from` share one search. */
guint cycle_ways_find(CycleWays *ways, ProfileId from, ProfileId to);

CycleWay cycle_ways_get(const CycleWays *ways, guint number);
