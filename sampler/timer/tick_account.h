/* The account of a thread's ticks against its exact CPU clock. Arithmetic only.
 *
 * Ticks fall on a thread that sleeps by chance, so their count is only near its time; and far from it, if the thread
 * keeps step with them. They then all fall on the same part of its work.
 *
 * So the weights of samples are scaled toward the exact clock, and the weights of brief threads' samples toward the
 * time that such threads lived at each age. Where ticks and clock disagree, samples are marked as biased. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* A thread is young for this many ticks of its CPU time, each of which is divided into ages. */
enum { YOUNG_TICKS = 25, AGES_PER_TICK = 4, AGES = YOUNG_TICKS * AGES_PER_TICK };

/* Of a whole run. One brief thread has too few ticks to judge by, but many can keep the same step, as when each gets
 * its CPU at a tick. They are then seen at some ages more than at others. */
typedef struct {
    uint64_t tick_ns;
    double lived_ns[AGES], sampled_ns[AGES]; /* By the threads that ended young. */
    double doubt;                            /* The part of a sample that is yet to be marked as biased. */
} TickLedger;

/* Of one thread. It starts as all zeros. */
typedef struct {
    uint64_t cpu_ns, ticked_ns; /* As of its last sample. */
    double balance_ns;          /* CPU time that no sample has taken; negative if they took more. */
    float sampled_ns[AGES];
} TickAccount;

typedef struct {
    double scale; /* For the sample's weight, so that the thread's seconds come out right. */
    bool is_biased;
} TickVerdict;

/* `cpu_ns` and `ticked_ns` are the thread's totals. */
TickVerdict tick_account_judge(TickLedger *ledger, TickAccount *account, uint64_t weight_ns, uint64_t cpu_ns,
                               uint64_t ticked_ns);

/* `account` is NULL for a thread that had no sample. Ages need an exact `cpu_ns`: without one, do not call this. */
void tick_account_end_thread(TickLedger *ledger, const TickAccount *account, uint64_t cpu_ns);
