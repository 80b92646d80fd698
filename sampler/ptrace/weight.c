#include "sampler/ptrace/weight.h"

#include <glib.h>

/* A sample takes an eighth of the balance. The limits are in intervals between rounds. */
enum { SETTLING_SAMPLES = 8, MAX_WEIGHT = 12, MAX_BALANCE = 64, MAX_SYSTEM_CREDIT = 8 };

/* The kernel gives system time in steps of this size. */
static const int64_t SYSTEM_STEP_NS = 10000000;

/* About one turn on a core. Threads in a crowd run for much less than the long interval that the crowd brings. */
static const int64_t TURN_NS = 4000000;

uint64_t time_account_weigh(TimeAccount *account, StopFacts stop)
{
    int64_t interval_ns = stop.interval_ns;
    /* More than MAX_WEIGHT means that gpprof was held up, and one stop says little of so long a time. */
    int64_t used_ns =
        MIN(MAX(stop.cpu_ns, account->cpu_ns) - account->cpu_ns + account->deferred_ns, MAX_WEIGHT * stop.interval_ns);
    int64_t credit_ns = account->system_credit_ns + (MAX(stop.system_ns, account->system_ns) - account->system_ns);
    account->cpu_ns = stop.cpu_ns;
    account->system_ns = stop.system_ns;

    int64_t turn_ns = MIN(interval_ns, TURN_NS);
    if (stop.has_slept)
        account->steady_from_ns = stop.cpu_ns + 2 * turn_ns;

    /* Between sleeps, the time since the last stop would favour the end of each burst of work, and so would stops while
     * the thread waits for a core. Each round that finds such a thread on a core stands for one interval instead. */
    bool is_steady = stop.cpu_ns >= account->steady_from_ns;
    int64_t weight_ns = is_steady ? used_ns : interval_ns;
    weight_ns += (double)account->balance_ns / SETTLING_SAMPLES * MIN(weight_ns, turn_ns) / turn_ns;
    int64_t overdraft_ns = MIN(account->paid_ns / 8, MAX_WEIGHT * stop.interval_ns);
    weight_ns = MIN(weight_ns, account->balance_ns + used_ns + overdraft_ns);

    bool is_fair = stop.had_core || is_steady;
    bool is_covered = !stop.in_call || credit_ns + MIN(SYSTEM_STEP_NS, (int64_t)stop.cpu_ns / 4) >= weight_ns;
    if (weight_ns < 0 || !is_fair || !is_covered)
        weight_ns = 0;

    if (!account->paid_ns)
        account->doubtful_ns = used_ns + account->balance_ns + interval_ns;
    else if (is_fair && !is_covered)
        account->doubtful_ns =
            MIN(account->doubtful_ns + used_ns - (int64_t)account->deferred_ns, MAX_BALANCE * interval_ns);

    account->deferred_ns = is_steady && !is_covered ? MIN(used_ns, 2 * interval_ns) : 0;
    used_ns -= (int64_t)account->deferred_ns;
    account->paid_ns += weight_ns;
    account->balance_ns = MIN(account->balance_ns + used_ns - weight_ns, MAX_BALANCE * interval_ns);
    /* Page faults are system time too, but their stops are not in calls. */
    account->system_credit_ns =
        MIN(credit_ns - (stop.in_call ? weight_ns : 0), MAX_SYSTEM_CREDIT * interval_ns + 2 * SYSTEM_STEP_NS);
    return weight_ns;
}

bool time_account_doubt(TimeAccount *account, uint64_t weight_ns)
{
    bool is_doubtful = account->doubtful_ns > 0;
    account->doubtful_ns -= is_doubtful ? weight_ns : 0;
    return is_doubtful;
}

uint64_t time_account_weigh_call(TimeAccount *account, uint64_t cpu_ns)
{
    uint64_t weight_ns = MAX(cpu_ns, account->cpu_ns) - account->cpu_ns;
    account->cpu_ns = cpu_ns;
    account->system_ns += weight_ns;
    account->paid_ns += weight_ns;
    return weight_ns;
}
