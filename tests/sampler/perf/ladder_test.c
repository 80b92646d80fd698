#include <criterion/criterion.h>
#include <glib.h>
#include <linux/perf_event.h>

#include "sampler/perf/ladder.h"

enum { HZ = 997, ROUND_NS = 10000000, ROUNDS_PER_SECOND = 100 };

static Ladder ladder;
static RungSet rungs;

static void start(const char *event)
{
    g_random_set_seed(1);
    ladder = ladder_make(event_kind_find(event), HZ, true);
    rungs = ladder_choose(&ladder, 0, false);
}

static uint64_t period(void)
{
    return ladder.periods[__builtin_ctz(rungs)];
}

static void run(double seconds, double events_per_second, unsigned endings_per_round)
{
    for (int round = 0; round < seconds * ROUNDS_PER_SECOND; round++) {
        ladder_note(&ladder, (LadderNote){events_per_second / ROUNDS_PER_SECOND, ROUND_NS, ROUND_NS});
        for (unsigned i = 0; i < endings_per_round; i++)
            ladder_end_thread(&ladder);
        rungs = ladder_choose(&ladder, rungs, true);
    }
}

Test(perf_ladder, names_give_the_kernels_numbers)
{
    cr_expect_str_eq(event_kind_find("cs")->name, "context-switches");
    cr_expect_str_eq(event_kind_find("branch-instructions")->name, "branches");
    cr_expect_eq(event_kind_find("llc-store-misses")->config, 0x10102);
    cr_expect_eq(event_kind_find("L1-icache-prefetches")->config, 0x201);
    cr_expect_eq(event_kind_find("dTLB-loads")->type, PERF_TYPE_HW_CACHE);
    cr_expect_null(event_kind_find("iTLB-stores"));
}

Test(perf_ladder, a_few_events_are_all_sampled)
{
    start("page-faults");
    run(0.01, 30000, 0);
    cr_expect_eq(period(), 1);
    cr_expect_eq(ladder_thin(&ladder, 1), 1);
    cr_expect_eq(__builtin_popcount(rungs), LADDER_LEVELS);
}

Test(perf_ladder, any_steady_rate_gives_about_the_rate_asked_for)
{
    static const struct {
        const char *event;
        double per_second;
    } cases[] = {{"faults", 2e4}, {"faults", 1e5}, {"faults", 1e6}, {"cycles", 3e9}, {"cache-misses", 2e6}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        start(cases[i].event);
        run(10, cases[i].per_second, 0);
        double hz = cases[i].per_second / period();
        cr_expect(hz > HZ / 8.0 && hz < HZ * 2.1, "%s at %g: %g Hz", cases[i].event, cases[i].per_second, hz);
    }
}

Test(perf_ladder, no_steady_rate_gets_a_period_that_divides_a_short_cycle)
{
    for (unsigned per_second = 1000; per_second < 20000; per_second += 500) {
        start("faults");
        run(10, per_second, 0);
        cr_expect(period() == 1 || period() > 12, "at %u", per_second);
        uint64_t hz = per_second / period();
        cr_expect(hz > HZ / 8 && hz < HZ * 6, "at %u", per_second);
    }
}

Test(perf_ladder, a_burst_raises_the_level_at_once_and_quiet_lowers_it_slowly)
{
    start("faults");
    ladder_note(&ladder, (LadderNote){10000, ROUND_NS, ROUND_NS});
    rungs = ladder_choose(&ladder, rungs, false);
    cr_expect_gt(period(), 10);
    run(1, 1e6, 0);
    run(0.3, 0, 0);
    cr_expect_gt(period(), 100);
    run(20, 0, 0);
    cr_expect_eq(period(), 1);
}

Test(perf_ladder, two_periods_take_turns)
{
    start("faults");
    run(10, 5e4, 0);
    uint64_t first = period(), level = ladder_lowest_level(rungs);
    bool has_changed = false;
    for (int round = 0; round < 5; round++) {
        run(0.01, 5e4, 0);
        has_changed |= period() != first;
        cr_expect_eq(ladder_lowest_level(rungs), level);
    }
    cr_expect(has_changed);
}

Test(perf_ladder, a_hardware_event_takes_one_counter_and_keeps_its_level_through_sleep)
{
    start("instructions");
    run(1, 5e9, 0);
    RungSet before = rungs;
    ladder_note(&ladder, (LadderNote){.wall_ns = UINT64_C(60000000000)});
    cr_expect_eq(ladder_choose(&ladder, rungs, true), before);
    cr_expect_eq(__builtin_popcount(rungs), 1);
}

Test(perf_ladder, brief_threads_get_enough_samples_each)
{
    start("faults");
    run(5, 4e5, 10);
    cr_expect_leq(period(), 400 / 16);
    cr_expect(ladder_is_fair(&ladder, 1));
    cr_expect_not(ladder_is_fair(&ladder, 3));
}

Test(perf_ladder, thinning_keeps_the_sum_and_any_cycles_shares)
{
    start("faults");
    run(10, 1e5, 0);
    for (unsigned cycle = 4; cycle <= 200; cycle += 4) {
        double all = 0, first_quarter = 0, kept = 0;
        for (unsigned i = 0; i < 400000; i++) {
            uint64_t value = ladder_thin(&ladder, 1);
            all += value;
            kept += value > 0;
            first_quarter += i % cycle < cycle / 4 ? value : 0;
        }
        cr_assert_float_eq(all, 400000, 400);
        cr_assert_lt(kept, 5000);
        cr_assert_float_eq(first_quarter / all, 0.25, 0.04);
    }
}
