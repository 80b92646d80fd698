/* The shortest ways between the functions of a call graph's cycles. Ways from one function share their beginnings. */
#pragma once
#include "base/pool.h"
#include "profile/profile.h"

/* Numbered from 1. */
typedef struct {
    ProfileId frame; /* That makes its last call. */
    guint outer;     /* The way to that frame's function, or 0. */
    guint length;
} CycleWay;

typedef struct CycleWays CycleWays;

/* Functions are numbered below `functions`. */
CycleWays *cycle_ways_create(Pool *pool, guint functions);

/* Before the first search. Where ways are equally short, that whose last call was added first is taken. */
void cycle_ways_add_call(CycleWays *ways, ProfileId caller, ProfileId callee, ProfileId frame);

/* There must be a way between the two, which differ. All searches in a row from one function cost no more than one. */
guint cycle_ways_find(CycleWays *ways, ProfileId from, ProfileId to);

CycleWay cycle_ways_get(const CycleWays *ways, guint number);
