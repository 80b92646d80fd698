#include "sampler/timer/tick_account.h"

#include <glib.h>
#include <math.h>

/* A balance is paid off slowly, so that a weight says next to nothing of where in its work a thread is. */
enum { SETTLING_TICKS = 16, STANDARD_ERRORS = 3, PRIOR_TICKS = 4, MOST_AGE_SCALE = 4 };
static const double LEAST_SCALE = 0.02, MOST_SCALE = 1.5;

/* The gap between CPU time and ticked time; 0 if chance explains it. */
static double gap_ns(double tick_ns, double cpu_ns, double ticked_ns)
{
    double gap = fabs(cpu_ns - ticked_ns);
    return gap > STANDARD_ERRORS * sqrt(cpu_ns * tick_ns) + 2 * tick_ns ? gap : 0;
}

static double share_misplaced_by_age(const TickLedger *ledger)
{
    double gaps_ns = 0, lived_ns = 0, sampled_ns = 0;
    for (int age = 0; age < AGES; age++) {
        gaps_ns += gap_ns(ledger->tick_ns, ledger->lived_ns[age], ledger->sampled_ns[age]);
        lived_ns += ledger->lived_ns[age];
        sampled_ns += ledger->sampled_ns[age];
    }
    return MAX(gaps_ns, gap_ns(ledger->tick_ns, lived_ns, sampled_ns)) / MAX(lived_ns, 1);
}

TickVerdict tick_account_judge(TickLedger *ledger, TickAccount *account, uint64_t weight_ns, uint64_t cpu_ns,
                               uint64_t ticked_ns)
{
    uint64_t tick_ns = ledger->tick_ns, age = cpu_ns * AGES_PER_TICK / tick_ns;
    /* A tick stands for the time on both sides of it, of which the clock has seen only the first half. */
    cpu_ns += tick_ns / 2;
    double ticked = (double)ticked_ns - account->ticked_ns, settling_ns = MAX(SETTLING_TICKS * tick_ns, ticked);
    double balance_ns = MIN(account->balance_ns + ((double)cpu_ns - account->cpu_ns) - ticked, settling_ns);
    double scale = CLAMP(1 + balance_ns / settling_ns, LEAST_SCALE, MOST_SCALE);
    /* Each tick too many or too few is also a tick that the rest of the thread's work lacks or has. */
    double misplaced = 2 * gap_ns(tick_ns, cpu_ns, ticked_ns) / MAX(MIN(cpu_ns, ticked_ns), tick_ns);
    if (age < AGES) {
        account->sampled_ns[age] += weight_ns;
        misplaced = MAX(misplaced, share_misplaced_by_age(ledger));
        double prior_ns = PRIOR_TICKS * tick_ns;
        if (ledger->lived_ns[age] > prior_ns)
            scale = MIN((ledger->lived_ns[age] + prior_ns) / (ledger->sampled_ns[age] + prior_ns), MOST_AGE_SCALE);
    }
    account->cpu_ns = cpu_ns;
    account->ticked_ns = ticked_ns;
    account->balance_ns = balance_ns - (scale - 1) * ticked;

    ledger->doubt += MIN(misplaced, 1);
    bool is_biased = ledger->doubt >= 1;
    ledger->doubt -= is_biased;
    return (TickVerdict){scale, is_biased};
}

void tick_account_end_thread(TickLedger *ledger, const TickAccount *account, uint64_t cpu_ns)
{
    double age_ns = (double)ledger->tick_ns / AGES_PER_TICK;
    for (int age = 0; age < AGES && cpu_ns < YOUNG_TICKS * ledger->tick_ns; age++) {
        ledger->lived_ns[age] += CLAMP(cpu_ns - age * age_ns, 0, age_ns);
        ledger->sampled_ns[age] += account ? account->sampled_ns[age] : 0;
    }
}
