#include "sampler/process/signal_relay.h"

#include <fcntl.h>
#include <glib.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};

static bool is_pipe(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode);
}

static void do_nothing(G_GNUC_UNUSED int signal_number)
{
}

void signal_relay_start(SignalRelay *relay)
{
    sigfillset(&relay->taken);
    for (size_t i = 0; i < G_N_ELEMENTS(FAULTS); i++)
        sigdelset(&relay->taken, FAULTS[i]);
    /* If SIGCHLD were ignored, the program's status would be thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &relay->given_child_action);
    sigprocmask(SIG_BLOCK, &relay->taken, &relay->given_mask);
    /* Code that borrows SIGCONT would drop a pending SIGCONT by putting the default action back. */
    sigaction(SIGCONT, &(struct sigaction){.sa_handler = do_nothing}, &relay->given_continue_action);
    relay->fd = signalfd(-1, &relay->taken, SFD_CLOEXEC | SFD_NONBLOCK);
    relay->witness = signal_witness_start();
    /* A pager further down a pipeline is in gpprof's group, and needs the terminal too. */
    relay->may_lend_terminal = !is_pipe(STDOUT_FILENO) && !is_pipe(STDERR_FILENO);
}

static bool move_terminal(pid_t from_group, pid_t to_group)
{
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (terminal < 0)
        return false;
    bool moved = tcgetpgrp(terminal) == from_group && tcsetpgrp(terminal, to_group) == 0;
    close(terminal);
    return moved;
}

void signal_relay_stop(SignalRelay *relay, pid_t program)
{
    if (relay->lent_terminal)
        move_terminal(program, getpgrp());
    if (relay->fd >= 0)
        close(relay->fd);
    signal_witness_stop(&relay->witness);
}

void signal_relay_restore(const SignalRelay *relay)
{
    sigaction(SIGCHLD, &relay->given_child_action, NULL);
    sigaction(SIGCONT, &relay->given_continue_action, NULL);
    sigprocmask(SIG_SETMASK, &relay->given_mask, NULL);
}

/* In gpprof's place the program would have led the job's group already, so its new group stands for the job's. */
static bool has_split_the_job(pid_t program)
{
    return getpgrp() == getpid() && getpgid(program) == program;
}

void signal_relay_lend_terminal(SignalRelay *relay, pid_t program)
{
    if (!relay->may_lend_terminal || !has_split_the_job(program) || !move_terminal(getpgrp(), program))
        return;
    relay->lent_terminal = true;
    /* The program may have been stopped already, for reading the terminal. */
    killpg(program, SIGCONT);
}

/* Whether the signal is about gpprof's own children, files or CPU time, or is from the witness. */
static bool is_for_gpprof(const SignalRelay *relay, const siginfo_t *signal)
{
    pid_t sender = signal->si_pid;
    return (signal->si_signo == SIGCHLD && signal->si_code > 0) ||
           (signal->si_signo == SIGXCPU && signal->si_code == SI_KERNEL) || sender == getpid() ||
           sender == relay->witness.pid;
}

static bool is_stop_signal(int signal_number)
{
    return signal_number == SIGTSTP || signal_number == SIGTTIN || signal_number == SIGTTOU;
}

/* A stop signal and SIGCONT cancel each other, in the witness too. */
static bool is_overtaken(int signal_number)
{
    sigset_t waiting;
    sigpending(&waiting);
    if (signal_number == SIGCONT)
        return sigismember(&waiting, SIGTSTP) || sigismember(&waiting, SIGTTIN) || sigismember(&waiting, SIGTTOU);
    return is_stop_signal(signal_number) && sigismember(&waiting, SIGCONT);
}

static void pass_on(pid_t program, const siginfo_t *signal, bool sent_to_group)
{
    if (signal->si_pid == program || (sent_to_group && getpgid(program) == getpgrp()))
        return;
    if (signal->si_code == SI_QUEUE)
        sigqueue(program, signal->si_signo, signal->si_value);
    else
        kill(sent_to_group && has_split_the_job(program) ? -program : program, signal->si_signo);
}

void signal_relay_run(SignalRelay *relay, pid_t program)
{
    /* Not from the descriptor, where gVisor leaves out a queued signal's value. */
    siginfo_t signals[64];
    size_t count = 0;
    while (count < G_N_ELEMENTS(signals) && sigtimedwait(&relay->taken, &signals[count], &(struct timespec){0}) > 0)
        count++;
    bool patient = true;
    for (size_t i = 0; i < count; i++) {
        if (is_for_gpprof(relay, &signals[i]))
            continue;
        bool sent_to_group = signal_witness_saw(&relay->witness, signals[i].si_signo, signals[i].si_pid, patient);
        patient &= sent_to_group;
        if (!is_overtaken(signals[i].si_signo))
            pass_on(program, &signals[i], sent_to_group);
    }
}

void signal_relay_stop_like(SignalRelay *relay, pid_t program, int signal_number)
{
    /* Nothing would wake gpprof if the program alone were continued. */
    if (relay->witness.pid < 0 && signal_number == SIGSTOP)
        return;
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    signal_witness_watch(&relay->witness, program);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    pthread_sigmask(SIG_BLOCK, &only, NULL);
    signal_witness_watch(&relay->witness, 0);
}
