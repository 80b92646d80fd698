/* The callers that have been seen above the frames of a stack copy, for samples whose own could not be read in time.
 * Memory is fixed: a newer entry takes an older one's place. Not thread-safe. */
#pragma once
#include "sampler/unwinder.h"

typedef struct LateCallers LateCallers;

LateCallers *late_callers_create(void);
void late_callers_destroy(LateCallers *late);

/* Stands for one call of the function at `position`, as far as two looks at a stack can tell. */
uint64_t late_callers_key(const UnwoundStack *stack, guint position, uint32_t pid);

/* Replaces `keys` with that of the copy's outermost frame, then those of ever longer paths from it inwards. Returns how
 * many of them the live stack still showed. */
guint late_callers_path_keys(const UnwoundStack *stack, uint32_t pid, GArray *keys);

/* Returns whether that was news. */
bool late_callers_remember(LateCallers *late, uint64_t key, ProfileId callers, uint64_t time_ns);

typedef struct {
    ProfileId callers; /* 0 if there is none. */
    uint64_t time_ns;
} Sighting;

/* The latest for the last of `keys` that has been seen since that time. */
Sighting late_callers_find(const LateCallers *late, const uint64_t *keys, guint count, uint64_t since_ns);
