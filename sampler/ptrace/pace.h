/* When each round of stops is due: at the rate asked for, or less often if that would slow the program. */
#pragma once
#include <stdint.h>

typedef struct {
    uint64_t due_ns;      /* Of the next round. */
    uint64_t interval_ns; /* The present mean. */

    /* private */
    uint64_t shortest_ns, cost_ns, rounds, elapsed_ns;
} Pace;

Pace pace_start(unsigned frequency_hz, uint64_t now_ns);

/* Plans the next round, as a round begins at `now_ns`. The previous round took `cost_ns` from the program at most. */
void pace_advance(Pace *pace, uint64_t now_ns, uint64_t cost_ns);

/* The mean rate so far; or `asked_hz` while the difference is slight. */
unsigned pace_frequency(const Pace *pace, unsigned asked_hz);
