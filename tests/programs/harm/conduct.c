/* Does what its first argument says, for the tests of signals, crashes and limits. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "../spin.h"

NOINLINE void work(double ms)
{
    spin(ms);
}

/* Tells the test that the program is ready. */
static void write_pid(void)
{
    FILE *file = fopen("pid", "w");
    fprintf(file, "%d %d\n", getpid(), getppid());
    fclose(file);
}

/* Prints the number and value of each signal, up to SIGRTMAX. */
static void list_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    write_pid();
    for (siginfo_t signal = {0}; signal.si_signo != SIGRTMAX; fflush(stdout))
        if (sigwaitinfo(&all, &signal) > 0)
            printf("%d %d\n", signal.si_signo, signal.si_code == SI_QUEUE ? signal.si_value.sival_int : 0);
}

/* Works until the file `stop` exists, for a minute at most. */
static void work_until_stopped(void)
{
    write_pid();
    while (access("stop", F_OK) != 0 && thread_ms() < 60000)
        work(5);
    puts("finished");
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    struct itimerval timer;
    if (strcmp(mode, "signals") == 0) {
        list_signals();
    } else if (strcmp(mode, "until-stopped") == 0) {
        work_until_stopped();
    } else if (strcmp(mode, "with-alarm") == 0) {
        alarm(500);
        execvp(argv[2], argv + 2);
    } else if (strcmp(mode, "show") == 0) {
        getitimer(ITIMER_REAL, &timer);
        printf("alarm %d, uid %d, gid %d\n", timer.it_value.tv_sec > 0, geteuid(), getegid());
    } else {
        work(argc > 2 ? strtod(argv[2], NULL) : 60);
        if (strcmp(mode, "raise") == 0)
            raise((int)strtol(argv[3], NULL, 10));
        puts("finished");
    }
    return 0;
}
