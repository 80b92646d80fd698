#include <criterion/criterion.h>
#include <glib.h>

#include "gpu/agent/device_clock.h"

#define SECOND UINT64_C(1000000000)

static uint64_t reading(uint64_t host_ns, uint64_t epoch, double drift)
{
    return epoch + host_ns + (int64_t)(drift * (double)host_ns);
}

/* Each call takes 2 to 50 us, and one in ten a millisecond; the device reads its clock somewhere within. */
static void observe_calls(DeviceClock *clock, uint64_t from_ns, uint64_t to_ns, uint64_t epoch, double drift)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint64_t now = from_ns, i = 0; now < to_ns; now += SECOND / 100, i++) {
        int width = i % 10 == 0 ? 1000000 : g_rand_int_range(random, 2000, 50000);
        device_clock_observe(clock, reading(now + g_rand_int_range(random, 0, width), epoch, drift), now, now + width);
    }
}

static int64_t error_at(const DeviceClock *clock, uint64_t host_ns, uint64_t epoch, double drift)
{
    return llabs((int64_t)(device_clock_to_host(clock, reading(host_ns, epoch, drift)) - host_ns));
}

Test(device_clock, follows_any_epoch_and_drift)
{
    static const uint64_t epochs[] = {0, 1800000000 * SECOND, -4 * SECOND, UINT64_C(1) << 63};
    static const double drifts[] = {0, 20e-6, -80e-6, 4e-3, -4e-3};
    for (size_t i = 0; i < G_N_ELEMENTS(epochs) * G_N_ELEMENTS(drifts); i++) {
        uint64_t epoch = epochs[i % G_N_ELEMENTS(epochs)];
        double drift = drifts[i / G_N_ELEMENTS(epochs)];
        DeviceClock clock = {0};
        observe_calls(&clock, 5 * SECOND, 25 * SECOND, epoch, drift);
        cr_expect_lt(error_at(&clock, 25 * SECOND, epoch, drift), 20000, "drift %g", drift);
        /* For a command that waited long in its queue. */
        cr_expect_lt(error_at(&clock, 45 * SECOND, epoch, drift), 60000, "drift %g, later", drift);
    }
}

Test(device_clock, a_slow_call_does_not_spoil_it)
{
    DeviceClock clock = {0};
    observe_calls(&clock, SECOND, 2 * SECOND, 77, 0);
    device_clock_observe(&clock, reading(2 * SECOND + 50000000, 77, 0), 2 * SECOND, 3 * SECOND);
    cr_expect_lt(error_at(&clock, 2 * SECOND + 50000000, 77, 0), 30000);
}

Test(device_clock, starts_again_when_it_is_set)
{
    static const uint64_t epochs[] = {100 * SECOND, 3700 * SECOND, 40 * SECOND, 40 * SECOND + 30000000};
    DeviceClock clock = {0};
    for (uint64_t i = 0; i < G_N_ELEMENTS(epochs); i++) {
        observe_calls(&clock, 5 * i * SECOND, 5 * (i + 1) * SECOND, epochs[i], 0);
        cr_expect_lt(error_at(&clock, (5 * i + 6) * SECOND, epochs[i], 0), 30000, "epoch %d", (int)i);
    }
}
