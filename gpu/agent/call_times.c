#include "gpu/agent/call_times.h"

#include <stdlib.h>

#include "gpu/agent/agent.h"

/* Each doubling of duration has 16 bins, so a bin's middle is within 3% of its calls. The last bin is for 19 hours or
 * more. */
enum { FINE_BITS = 4, BINS = 43 << FINE_BITS };

static unsigned bin_of(uint64_t ns)
{
    unsigned shift = 63 - __builtin_clzll(ns | 1 << FINE_BITS) - FINE_BITS, bin = (shift << FINE_BITS) + (ns >> shift);
    return bin < BINS ? bin : BINS - 1;
}

static uint64_t middle_of(unsigned bin)
{
    unsigned shift = bin >> FINE_BITS ? (bin >> FINE_BITS) - 1 : 0;
    return ((uint64_t)(bin - (shift << FINE_BITS)) << shift) + (UINT64_C(1) << shift) / 2;
}

static atomic_uint *bins_of(CallTimes *times)
{
    atomic_uint *bins = times->bins, *made = bins ? NULL : calloc(BINS, sizeof *made);
    if (made && atomic_compare_exchange_strong(&times->bins, &bins, made))
        return made;
    free(made);
    return bins;
}

void call_times_add(CallTimes *times, uint64_t ns, bool sets_up)
{
    times->total_ns += ns;
    if (sets_up) {
        times->set_up_ns += ns;
        times->set_up_count++;
    } else {
        atomic_uint *bins = bins_of(times);
        if (bins)
            bins[bin_of(ns)]++;
        for (uint64_t most = times->max_ns; ns > most && !atomic_compare_exchange_weak(&times->max_ns, &most, ns);)
            continue;
    }
    times->count++;
}

void call_times_send(CallTimes *times, uint64_t name, bool blocking)
{
    CallTimesRecord record = {
        {name, times->count, times->total_ns, blocking, 0}, times->set_up_count, times->set_up_ns, times->max_ns};
    DurationCount durations[BINS];
    unsigned used = 0;
    atomic_uint *bins = times->bins;
    for (unsigned bin = 0; bins && bin < BINS; bin++)
        if (bins[bin])
            durations[used++] = (DurationCount){middle_of(bin), bins[bin]};
    if (!agent_send(RECORD_CALL_TOTAL, &record, sizeof record, durations, used * sizeof *durations))
        return;
    times->count -= record.total.count;
    times->total_ns -= record.total.total_ns;
    times->set_up_count -= record.set_up_count;
    times->set_up_ns -= record.set_up_ns;
    atomic_compare_exchange_strong(&times->max_ns, &record.max_ns, 0);
    while (used-- > 0)
        bins[bin_of(durations[used].ns)] -= durations[used].count;
}

void call_times_forget(CallTimes *times)
{
    free(times->bins);
    *times = (CallTimes){0};
}
