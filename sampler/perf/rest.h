/* When the usual clock rests. A deputy's threads have clocks of their own, and would pay for each tick twice. So while
 * only they run, a slow clock stands in, whose samples weigh more. Not thread-safe. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { REST_SLOWDOWN = 16 };

typedef struct {
    uint64_t from_ns, until_ns; /* Of the latest rest. `until_ns` is UINT64_MAX while it lasts. */
    unsigned quiet_samples, repeats_left;
} Rest;

/* A new thread or program, or a sample that the deputy does not have, calls for the usual clock. */
static inline void rest_note(Rest *rest, bool is_deputys_sample)
{
    rest->quiet_samples = is_deputys_sample ? rest->quiet_samples + 1 : 0;
}

static inline bool rest_covers(const Rest *rest, uint64_t time_ns)
{
    return time_ns >= rest->from_ns && time_ns < rest->until_ns;
}

static inline bool rest_is_on(const Rest *rest)
{
    return rest->until_ns == UINT64_MAX;
}

/* A new process can lose up to one round of collection to a rest, so a rest takes many rounds to earn. Returns whether
 * to switch the usual clock as rest_is_on says. A thread that is being born can miss a switch,
 * which is therefore repeated. */
static inline bool rest_update(Rest *rest, uint64_t now_ns)
{
    enum { QUIET_SAMPLES = 250, REPEATS = 3 };
    bool is_wanted = rest->quiet_samples >= QUIET_SAMPLES;
    if (is_wanted != rest_is_on(rest)) {
        rest->from_ns = is_wanted ? now_ns : rest->from_ns;
        rest->until_ns = is_wanted ? UINT64_MAX : now_ns;
        rest->repeats_left = REPEATS;
    }
    return rest->repeats_left && rest->repeats_left--;
}
