#include "gpu/agent/device_clock.h"

/* The drift is trusted to 1 part in WANDER, and measured once the fixes give it to 1 part in PRECISION. A clock that
 * seems to drift by more than 1 part in MAX_DRIFT was set. */
enum { WANDER = 10000, PRECISION = 20000, MAX_DRIFT = 100 };

/* Offsets are modulo 2^64, since a device may count from any epoch; their differences are small. */
static int64_t difference(uint64_t a, uint64_t b)
{
    return (int64_t)(a - b);
}

static double magnitude(double value)
{
    return value < 0 ? -value : value;
}

static uint64_t offset_at(const DeviceClock *clock, uint64_t device_ns)
{
    return clock->latest.low_ns + (int64_t)(clock->drift * (double)difference(device_ns, clock->latest.device_ns));
}

static void measure_drift(DeviceClock *clock)
{
    const ClockFix *first = &clock->first, *latest = &clock->latest;
    double span = (double)difference(latest->device_ns, first->device_ns);
    double gain = (double)difference(latest->low_ns, first->low_ns);
    if (span > ((double)first->width_ns + (double)latest->width_ns + 1) * PRECISION &&
        magnitude(gain) < span / MAX_DRIFT)
        clock->drift = gain / span;
    else if (latest->width_ns < first->width_ns / 2)
        clock->first = *latest;
}

void device_clock_observe(DeviceClock *clock, uint64_t device_ns, uint64_t earliest_ns, uint64_t latest_ns)
{
    ClockFix fix = {device_ns, earliest_ns - device_ns, difference(latest_ns, earliest_ns)};
    /* The offsets that earlier fixes allow, relative to the low end of the new fix. */
    double elapsed = magnitude((double)difference(device_ns, clock->latest.device_ns));
    double expected = (double)difference(offset_at(clock, device_ns), fix.low_ns);
    double low = expected - elapsed / WANDER, high = expected + (double)clock->latest.width_ns + elapsed / WANDER;
    double width = (double)fix.width_ns, slack = elapsed / MAX_DRIFT;

    if (!clock->known || low > width + slack || high < -slack) {
        clock->first = fix;
    } else if (low <= width && high >= 0) {
        int64_t raised = low > 0 ? (int64_t)low : 0;
        fix.low_ns += raised;
        fix.width_ns = (high < width ? (int64_t)high : fix.width_ns) - raised;
    }
    clock->known = true;
    clock->latest = fix;
    measure_drift(clock);
}

uint64_t device_clock_to_host(const DeviceClock *clock, uint64_t device_ns)
{
    return device_ns + offset_at(clock, device_ns);
}
