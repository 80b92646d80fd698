#include <criterion/criterion.h>
#include <glib.h>

#include "sampler/timer/tick_account.h"

enum { TICK_NS = 4000000, TICKS = 2000 };

typedef struct {
    double weight_ns, biased_ns;
} Sums;

static void take(Sums *sums, TickLedger *ledger, TickAccount *account, uint64_t cpu_ns, uint64_t ticked_ns)
{
    TickVerdict verdict = tick_account_judge(ledger, account, TICK_NS, cpu_ns, ticked_ns);
    sums->weight_ns += verdict.scale * TICK_NS;
    sums->biased_ns += verdict.is_biased * verdict.scale * TICK_NS;
}

/* Of one thread that uses this much CPU time for each tick that falls on it. */
static Sums run_steadily(uint64_t step_ns)
{
    Sums sums = {0};
    TickLedger ledger = {.tick_ns = TICK_NS};
    TickAccount account = {0};
    for (uint64_t tick = 1; tick <= TICKS; tick++)
        take(&sums, &ledger, &account, tick * step_ns, tick * TICK_NS);
    return sums;
}

Test(tick_account, a_busy_thread_keeps_its_weights)
{
    Sums sums = run_steadily(TICK_NS);
    cr_expect_float_eq(sums.weight_ns / TICK_NS, TICKS, 1);
    cr_expect_eq(sums.biased_ns, 0);
}

Test(tick_account, a_thread_that_meets_every_tick_weighs_its_cpu_time_and_is_biased)
{
    Sums sums = run_steadily(TICK_NS / 4);
    cr_expect_float_eq(sums.weight_ns / TICK_NS, TICKS / 4.0, 20);
    cr_expect_gt(sums.biased_ns, 0.95 * sums.weight_ns);
}

Test(tick_account, the_bias_grows_with_the_disagreement)
{
    Sums sums = run_steadily(TICK_NS * 1.2);
    cr_expect_float_eq(sums.biased_ns / sums.weight_ns, 0.37, 0.05);
}

Test(tick_account, ticks_that_fall_by_chance_give_true_seconds_and_next_to_no_bias)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Sums sums = {0};
    TickLedger ledger = {.tick_ns = TICK_NS};
    TickAccount account = {0};
    uint64_t cpu_ns = 0, ticked_ns = 0;
    while (cpu_ns < (uint64_t)TICKS * TICK_NS) {
        cpu_ns += TICK_NS / 10;
        if (g_rand_int_range(random, 0, 10) == 0)
            take(&sums, &ledger, &account, cpu_ns, ticked_ns += TICK_NS);
    }
    cr_expect_float_eq(sums.weight_ns / cpu_ns, 1, 0.01);
    cr_expect_lt(sums.biased_ns, 0.01 * sums.weight_ns);
}

/* Of threads that each live for a tick and a quarter, and start at random; but one in `step` just after a tick. */
static Sums run_briefly(unsigned step, double *early_ns)
{
    enum { LIFE_NS = TICK_NS * 5 / 4 };
    Sums sums = {0};
    TickLedger ledger = {.tick_ns = TICK_NS};
    for (uint64_t i = 0; i < TICKS; i++) {
        TickAccount account = {0};
        uint64_t ticked_ns = 0;
        for (uint64_t age_ns = i % step == 0 ? TICK_NS - 1 : i * 1236067 % TICK_NS; age_ns < LIFE_NS;
             age_ns += TICK_NS) {
            double before_ns = sums.weight_ns;
            take(&sums, &ledger, &account, age_ns, ticked_ns += TICK_NS);
            *early_ns += age_ns < LIFE_NS / 2 ? sums.weight_ns - before_ns : 0;
        }
        tick_account_end_thread(&ledger, &account, LIFE_NS);
    }
    return sums;
}

Test(tick_account, brief_threads_weigh_the_same_at_every_age)
{
    double early_ns = 0;
    Sums sums = run_briefly(TICKS, &early_ns);
    cr_expect_float_eq(early_ns / sums.weight_ns, 0.5, 0.01);
    cr_expect_eq(sums.biased_ns, 0);
}

Test(tick_account, brief_threads_that_start_in_step_are_biased)
{
    Sums sums = run_briefly(1, &(double){0});
    cr_expect_gt(sums.biased_ns, 0.4 * sums.weight_ns);
}

Test(tick_account, brief_threads_that_often_start_in_step_still_weigh_the_same_at_every_age)
{
    double early_ns = 0;
    Sums sums = run_briefly(3, &early_ns);
    cr_expect_float_eq(early_ns / sums.weight_ns, 0.5, 0.02);
}
