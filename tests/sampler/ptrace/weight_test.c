#include "sampler/ptrace/weight.h"

#include <criterion/criterion.h>

#include "sampler/ptrace/pace.h"

static const uint64_t MS = 1000000, INTERVAL_NS = 5000000;

Test(ptrace_weight, steady_thread_pays_what_it_used_since_its_last_stop)
{
    TimeAccount account = {.cpu_ns = 900 * MS};
    cr_expect_eq(time_account_weigh(&account, (StopFacts){.cpu_ns = 903 * MS, .interval_ns = INTERVAL_NS}), 3 * MS);
    cr_expect_eq(time_account_weigh(&account, (StopFacts){.cpu_ns = 923 * MS, .interval_ns = INTERVAL_NS}), 20 * MS);
}

Test(ptrace_weight, thread_that_has_just_woken_is_no_sample)
{
    TimeAccount account = {0};
    StopFacts woken = {50 * MS, 50 * MS, INTERVAL_NS, .in_call = true, .has_slept = true};
    cr_expect_eq(time_account_weigh(&account, woken), 0);
    woken.cpu_ns += MS;
    woken.had_core = true;
    cr_expect_gt(time_account_weigh(&account, woken), 0);
}

/* Bursts of 2 ms, of which a round every 5 ms of CPU time hits the first half or the second. */
Test(ptrace_weight, end_of_a_burst_weighs_no_more_than_its_start)
{
    TimeAccount account = {0};
    uint64_t halves[2] = {0}, cpu_ns = 0;
    for (uint64_t hit = 0, burst = 0, random = 1; hit < 20000; hit++) {
        random = random * 6364136223846793005 + 1442695040888963407;
        int half = random >> 63;
        burst += 2 + (random >> 62 & 1);
        cpu_ns = burst * 2 * MS + half * MS + MS / 2;
        halves[half] +=
            time_account_weigh(&account, (StopFacts){cpu_ns, 0, INTERVAL_NS, .has_slept = true, .had_core = true});
    }
    cr_expect_float_eq((double)halves[0] / cpu_ns, 0.5, 0.015);
    cr_expect_float_eq((double)halves[1] / cpu_ns, 0.5, 0.015);
}

Test(ptrace_weight, stops_in_calls_take_no_more_than_the_system_time)
{
    TimeAccount account = {0};
    uint64_t weights[2] = {0}, cpu_ns = 0;
    for (int stop = 0; stop < 2000; stop++) {
        bool in_call = stop % 4 != 0;
        cpu_ns += INTERVAL_NS;
        uint64_t system_ns = cpu_ns / 10 / (10 * MS) * (10 * MS);
        weights[in_call] +=
            time_account_weigh(&account, (StopFacts){cpu_ns, system_ns, INTERVAL_NS, .in_call = in_call});
    }
    cr_expect_float_eq((double)weights[true] / cpu_ns, 0.1, 0.01);
    cr_expect_float_eq((double)weights[false] / cpu_ns, 0.9, 0.01);
}

/* The share of the weight that is marked, for a thread with no system time and some stops in ten in a call. */
static double marked_share(int stops, int in_calls)
{
    TimeAccount account = {0};
    uint64_t weights[2] = {0};
    for (int stop = 1; stop <= stops; stop++) {
        StopFacts facts = {stop * INTERVAL_NS, 0, INTERVAL_NS, .in_call = (stop + 5) % 10 < in_calls};
        uint64_t weight_ns = time_account_weigh(&account, facts);
        weights[time_account_doubt(&account, weight_ns)] += weight_ns;
    }
    return (double)weights[true] / (weights[false] + weights[true]);
}

Test(ptrace_weight, as_much_is_marked_as_calls_drew_away)
{
    cr_expect_lt(marked_share(2000, 0), 0.002);
    cr_expect_float_eq(marked_share(2000, 1), 0.1, 0.01);
    cr_expect_float_eq(marked_share(2000, 6), 0.6, 0.02);
}

Test(ptrace_weight, first_moments_of_a_thread_are_marked)
{
    cr_expect_float_eq(marked_share(2, 0), 1, 1e-9);
    cr_expect_float_eq(marked_share(8, 0), 0.25, 1e-9);
}

Test(ptrace_weight, long_time_without_stops_is_not_blamed_on_the_next)
{
    TimeAccount account = {0};
    uint64_t sum_ns = 0;
    for (uint64_t stop = 0; stop < 100; stop++)
        sum_ns += time_account_weigh(
            &account, (StopFacts){.cpu_ns = 60000 * MS + stop * INTERVAL_NS, .interval_ns = INTERVAL_NS});
    cr_expect_lt(sum_ns, 600 * MS);
}

static double run_rounds(Pace *pace, int rounds, uint64_t cost_ns)
{
    uint64_t start_ns = pace->due_ns;
    for (int i = 0; i < rounds; i++)
        pace_advance(pace, pace->due_ns, cost_ns);
    return (double)(pace->due_ns - start_ns) / rounds;
}

Test(ptrace_pace, rate_falls_with_the_cost_and_recovers)
{
    Pace pace = pace_start(200, 1);
    double step_ns = run_rounds(&pace, 2000, MS / 10);
    cr_expect_float_eq(step_ns, INTERVAL_NS, INTERVAL_NS / 50.0);
    cr_expect_eq(pace_frequency(&pace, 200), 200);
    step_ns = run_rounds(&pace, 500, 10 * MS);
    cr_expect_lt(10 * MS / step_ns, 0.05);
    cr_expect_lt(pace_frequency(&pace, 200), 30);
    run_rounds(&pace, 50, MS / 10);
    cr_expect_eq(pace.interval_ns, INTERVAL_NS);
}

Test(ptrace_pace, one_costly_round_does_not_silence_the_sampler)
{
    Pace pace = pace_start(200, 1);
    run_rounds(&pace, 100, MS / 10);
    run_rounds(&pace, 1, 500 * MS);
    cr_expect_lt(pace.interval_ns, 2 * INTERVAL_NS);
}
