/* How much of a thread's CPU time each of its stops stands for. Arithmetic only.
 *
 * A stop is not a fair sample by itself. A thread that has just woken is "running" while it waits for a core, still
 * in the call that it slept in; and a stop falls on a system call far more often than the call's time warrants,
 * since the call's return notices the request before the interrupt does.
 *
 * So stops in system calls get no more than the thread's system time, and the excess marks samples as biased. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t cpu_ns, system_ns; /* The thread's clocks at its last stop. */
    uint64_t deferred_ns;       /* Put off to the next stop, since the last fell in a call too brief for this time. */
    int64_t balance_ns;         /* CPU time up to the last stop that no sample has taken; negative if they took more. */
    int64_t system_credit_ns;   /* System time that no sample in a call has taken. */
    uint64_t paid_ns;
    int64_t doubtful_ns;     /* CPU time that no fair stop stood for, less the weight of samples marked for it. */
    uint64_t steady_from_ns; /* The CPU time from which the thread no longer counts as a sleeper. */
} TimeAccount;

typedef struct {
    uint64_t cpu_ns, system_ns;
    uint64_t interval_ns; /* The mean time between rounds. */
    bool in_call;
    bool has_slept; /* Since its last stop. */
    bool had_core;  /* When the round began. */
} StopFacts;

/* 0 if the stop is no sample. Time that stays without samples for long is dropped, and so is reported as unsampled. */
uint64_t time_account_weigh(TimeAccount *account, StopFacts stop);

/* Whether to mark as biased the sample that has just been given this weight. The marked samples together weigh as
 * much as the time that stops could not see: a thread's first moments, and what follows each call that drew a stop. */
bool time_account_doubt(TimeAccount *account, uint64_t weight_ns);

/* In place of weighing and doubting, for a thread that has been in one system call ever since its last stop. */
uint64_t time_account_weigh_call(TimeAccount *account, uint64_t cpu_ns);
