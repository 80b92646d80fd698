/* Sums of stalls: arrays of Stalls, largest first, which borrow their reasons. NULL is an empty list. */
#pragma once
#include <stdbool.h>

#include "profile/profile.h"

/* The part of a kernel that has no PC samples, where it stands among reasons or lines. */
#define LABEL_NO_SAMPLE "<no sample>"

typedef struct {
    const char *reason;
    uint64_t samples;
} Stall;

void stalls_add(GPtrArray **list, const Stall *stall);
void stalls_add_all(GPtrArray **list, const GPtrArray *stalls);
uint64_t stalls_samples(const GPtrArray *list);

/* The main reasons with their shares, as "barrier 70%, wait 21%". The caller frees it. */
char *stalls_in_brief(const GPtrArray *list);

/* What a warp with that stall reason is doing, or "" for a reason that is not known. */
const char *stall_meaning(const char *reason, bool has_slow_doubles);

/* Whether a GPU with few units for double precision queues and awaits that arithmetic under this reason. */
bool stall_may_be_of_doubles(const char *reason);
