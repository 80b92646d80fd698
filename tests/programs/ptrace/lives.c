/* Usage: ptrace-lives KIND
 * Threads and processes that begin, end or block in awkward ways, and work in `work`. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../spin.h"

enum { MS = 200 };

static char **arguments;

NOINLINE void work(double ms)
{
    spin(ms);
}

static void *work_in_thread(void *unused)
{
    prctl(PR_SET_NAME, "worker");
    work(MS);
    return unused;
}

static void *work_for_ever(void *unused)
{
    work(1e9);
    return unused;
}

static void *sleep_for_ever(void *unused)
{
    pause();
    return unused;
}

static void start(int count, void *(*function)(void *))
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    for (pthread_t thread; count > 0; count--)
        if (pthread_create(&thread, &small, function, NULL) != 0)
            exit(1);
}

/* Each generation gets a shorter argument. */
static void *exec_from_thread(void *unused)
{
    work(2);
    if (!*arguments[2]++)
        exit(0);
    execv(arguments[0], arguments);
    return unused;
}

/* The pipe closes when the orphan ends, and it is then to vanish as it would under init. */
static int wait_for_orphan(void)
{
    int ends[2];
    pid_t orphan = 0;
    if (pipe(ends) != 0)
        return 1;
    if (fork() == 0) {
        if (fork() == 0) {
            work(MS);
            orphan = getpid();
            _exit(write(ends[1], &orphan, sizeof orphan) < 0);
        }
        _exit(0);
    }
    if (wait(NULL) < 0 || read(ends[0], &orphan, sizeof orphan) <= 0)
        return 1;
    while (kill(orphan, 0) == 0)
        usleep(1000);
    return 0;
}

/* As a debugger does. */
static int trace_children(void)
{
    for (int i = 0, status; i < 30; i++) {
        pid_t child = fork();
        if (child == 0) {
            if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
                _exit(1);
            raise(SIGUSR1);
            work(i ? 1 : 2 * MS);
            _exit(0);
        }
        if (waitpid(child, &status, 0) != child || status != W_STOPCODE(SIGUSR1) ||
            ptrace(PTRACE_CONT, child, NULL, NULL) != 0 || waitpid(child, &status, 0) != child || status != 0)
            return 1;
    }
    return 0;
}

int main(int argc, char **argv)
{
    const char *kind = argc > 1 ? argv[1] : "";
    arguments = argv;
    if (strcmp(kind, "first-ends") == 0) {
        start(1, work_in_thread);
        pthread_exit(NULL);
    } else if (strcmp(kind, "exec") == 0 && argc > 2) {
        start(2, work_for_ever);
        start(1, exec_from_thread);
        work_for_ever(NULL);
    } else if (strcmp(kind, "orphan") == 0) {
        return wait_for_orphan();
    } else if (strcmp(kind, "tracer") == 0) {
        return trace_children();
    } else if (strcmp(kind, "idle-crowd") == 0) {
        start(2000, sleep_for_ever);
        work(3 * MS);
    } else if (strcmp(kind, "not-dumpable") == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        work(2 * MS);
    } else {
        work(10);
    }
    return 0;
}
