#include "sampler/ptrace/pace.h"

#include <glib.h>
#include <stdbool.h>

/* Rounds may cost one part in 35, which leaves room below 5% for what their cost does not show. */
enum { TIME_PER_COST = 35, NS_PER_S = 1000000000 };

/* A round that opens a binary or finds many threads is not typical, so the mean cost follows by limited steps. */
enum { AVERAGED_NS = 100000000, MAX_GROWTH = 3, MAX_ADDITION_NS = 500000 };

static const uint64_t LONGEST_INTERVAL_NS = 5 * (uint64_t)NS_PER_S;

/* Uneven steps cannot keep time with a loop of the program's. */
static uint64_t uneven(uint64_t interval_ns)
{
    return interval_ns * g_random_double_range(0.75, 1.25);
}

Pace pace_start(unsigned frequency_hz, uint64_t now_ns)
{
    uint64_t interval_ns = NS_PER_S / frequency_hz;
    return (Pace){.due_ns = now_ns, .interval_ns = interval_ns, .shortest_ns = interval_ns};
}

void pace_advance(Pace *pace, uint64_t now_ns, uint64_t cost_ns)
{
    double share = CLAMP((double)pace->interval_ns / AVERAGED_NS, 0.05, 0.5);
    pace->cost_ns = (1 - share) * pace->cost_ns + share * MIN(cost_ns, MAX_GROWTH * pace->cost_ns + MAX_ADDITION_NS);
    pace->interval_ns = CLAMP(pace->cost_ns * TIME_PER_COST, pace->shortest_ns, LONGEST_INTERVAL_NS);
    /* A round that came very late is not made up for. */
    bool on_time = now_ns - pace->due_ns < pace->interval_ns / 2;
    pace->due_ns = (on_time ? pace->due_ns : now_ns) + uneven(pace->interval_ns);
    pace->rounds++;
    pace->elapsed_ns += pace->interval_ns;
}

unsigned pace_frequency(const Pace *pace, unsigned asked_hz)
{
    double mean_hz = pace->rounds ? (double)pace->rounds * NS_PER_S / pace->elapsed_ns : asked_hz;
    return mean_hz > 0.9 * asked_hz ? asked_hz : MAX(1, (unsigned)(mean_hz + 0.5));
}
