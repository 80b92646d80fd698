/* How much memory this gpprof's perf_event rings may lock, so that every rank on the machine gets the same. */
#pragma once
#include <stddef.h>

typedef struct {
    size_t bytes;      /* The kernel may still grant less, as when other runs hold what a user's processes share. */
    size_t node_bytes; /* What `bytes` would be if only the budget of the whole machine counted. */
} RingBudget;

RingBudget ring_budget(unsigned local_ranks);

/* What a user must do for rings of `needed_bytes` in all, which were not to be had. */
const char *ring_budget_cure(RingBudget budget, size_t needed_bytes);
