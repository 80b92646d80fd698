#include <criterion/criterion.h>
#include <elfutils/libdw.h>
#include <glib.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "symbolizer/names/fault_guard.h"

TestSuite(fault_guard, .timeout = 60);

static volatile bool always = true;

static void crash(G_GNUC_UNUSED void *unused)
{
    dwarf_tag(mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

static void recurse(void *depth)
{
    volatile char frame[256] = {0};
    if (always)
        recurse(depth);
    frame[0]++;
}

static void spin(G_GNUC_UNUSED void *unused)
{
    while (always)
        continue;
}

static void finish(void *done)
{
    *(bool *)done = true;
}

static gpointer faults_try(G_GNUC_UNUSED gpointer unused)
{
    void (*const faults[])(void *) = {crash, recurse, spin, crash, recurse, spin};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        bool done = false;
        if (fault_guard_run(faults[i], NULL, &(int64_t){FAULT_GUARD_TICK_MS}) ||
            !fault_guard_run(finish, &done, &(int64_t){1000}) || !done)
            return "a fault went unnoticed, or spoilt the next call";
    }
    return NULL;
}

Test(fault_guard, crashes_overflows_and_loops_come_back_on_any_thread)
{
    cr_expect_null(faults_try(NULL));
    cr_expect_null(g_thread_join(g_thread_new("other", faults_try, NULL)));
}

static void spin_with_a_long_allowance(void *returned)
{
    fault_guard_run(spin, NULL, &(int64_t){INT64_MAX});
    *(bool *)returned = true;
}

Test(fault_guard, the_outer_allowance_binds_inner_guards)
{
    bool returned = false;
    cr_expect_not(fault_guard_run(spin_with_a_long_allowance, &returned, &(int64_t){FAULT_GUARD_TICK_MS}));
    cr_expect_not(returned);
}

static void pause_briefly(G_GNUC_UNUSED void *unused)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 1000; clock() < end;)
        continue;
}

Test(fault_guard, quick_calls_are_free_and_the_time_between_them_too)
{
    int64_t allowance_ms = FAULT_GUARD_TICK_MS;
    for (int i = 0; i < 3 * FAULT_GUARD_TICK_MS; i++)
        cr_assert(fault_guard_run(pause_briefly, NULL, &allowance_ms));
    for (int i = 0; i < 2 * FAULT_GUARD_TICK_MS; i++)
        pause_briefly(NULL);
    cr_expect_eq(allowance_ms, FAULT_GUARD_TICK_MS);
    cr_expect_not(fault_guard_run(spin, NULL, &allowance_ms));
}

static volatile sig_atomic_t sent_signals;

static void sent_signal_count(G_GNUC_UNUSED int number, siginfo_t *cause, G_GNUC_UNUSED void *context)
{
    sent_signals += cause->si_code == SI_QUEUE;
}

Test(fault_guard, a_sent_signal_reaches_the_earlier_handler_and_leaves_the_guard_in_place)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = sent_signal_count, .sa_flags = SA_SIGINFO}, NULL);
    for (int round = 1; round <= 2; round++) {
        cr_assert_not(fault_guard_run(crash, NULL, &(int64_t){1000}));
        pthread_sigqueue(pthread_self(), SIGSEGV, (union sigval){0});
        cr_assert_eq(sent_signals, round);
    }
}

Test(fault_guard, a_crash_outside_is_not_hidden)
{
    bool done;
    fault_guard_run(finish, &done, &(int64_t){1000});
    pid_t child = fork();
    if (child == 0) {
        close(STDERR_FILENO);
        crash(NULL);
        _exit(0);
    }
    int status = 0;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_expect_neq(status, 0);
}
