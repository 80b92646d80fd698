/* Usage: ptrace-signals queue|stop COUNT
 * Signals a busy child that many times, and exits with 1 unless the child and waitpid see just what they should. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../spin.h"

enum { CHILD_STATUS = 42 };

static volatile struct {
    int received, finished;
    long progress;
} * shared;

static void require(int holds, const char *what)
{
    if (!holds) {
        printf("%s\n", what);
        shared->finished = 1;
        exit(1);
    }
}

static void receive(int signal_number, siginfo_t *info, void *context)
{
    (void)signal_number, (void)context;
    if (info->si_code != SI_QUEUE || info->si_pid != getppid() || info->si_value.sival_int != shared->received++)
        _exit(1);
}

static void queue_signals(pid_t child, int count)
{
    for (int sent = 0; sent < count; usleep(20))
        for (int i = 0; i < 4 && sent < count; i++)
            sent += sigqueue(child, SIGRTMIN, (union sigval){.sival_int = sent}) == 0;
    while (shared->received < count)
        require(usleep(1000) == 0 && waitpid(child, NULL, WNOHANG) == 0, "a signal was lost, added or moved");
}

static void stop_and_continue(pid_t child, int count)
{
    for (int i = 0, status; i < count; i++) {
        usleep(1000);
        kill(child, SIGSTOP);
        require(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status) && WSTOPSIG(status) == SIGSTOP,
                "no stop");
        long progress = shared->progress;
        usleep(500);
        require(shared->progress == progress, "it ran while stopped");
        kill(child, SIGCONT);
        require(waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status), "not continued");
        while (shared->progress == progress)
            usleep(50);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = receive, .sa_flags = SA_SIGINFO}, NULL);
    pid_t child = fork();
    if (child == 0) {
        while (!shared->finished)
            shared->progress++;
        _exit(CHILD_STATUS);
    }
    int count = (int)strtol(argv[2], NULL, 10), status;
    (strcmp(argv[1], "queue") == 0 ? queue_signals : stop_and_continue)(child, count);
    shared->finished = 1;
    require(waitpid(child, &status, WUNTRACED) == child && status == W_EXITCODE(CHILD_STATUS, 0), "wrong status");
    return 0;
}
