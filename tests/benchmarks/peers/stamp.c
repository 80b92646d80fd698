/* Usage: stamp FILE PROGRAM [ARGS]
 * Runs a program, then writes to FILE the monotonic time of its exit, its CPU time, and that of the profiler which
 * started this and of its helper processes, so far. All are in seconds. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

/* Of the living process `pid` and its descendants, but for this one and its own. */
static double tree_seconds(pid_t pid)
{
    clockid_t clock;
    if (pid == getpid() || clock_getcpuclockid(pid, &clock) != 0)
        return 0;
    double seconds = seconds_on(clock);
    char path[64], word[16];
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", pid, pid);
    FILE *children = fopen(path, "r");
    if (!children)
        exit(2);
    while (fscanf(children, "%15s", word) == 1)
        seconds += tree_seconds(strtol(word, NULL, 10));
    fclose(children);
    return seconds;
}

int main(int argc, char **argv)
{
    pid_t pid;
    int status;
    struct rusage usage;
    if (argc < 3 || posix_spawnp(&pid, argv[2], NULL, NULL, argv + 2, environ) != 0 ||
        wait4(pid, &status, 0, &usage) < 0)
        return 2;
    double end = seconds_on(CLOCK_MONOTONIC);
    timeradd(&usage.ru_utime, &usage.ru_stime, &usage.ru_utime);
    FILE *file = fopen(argv[1], "w");
    if (!file)
        return 2;
    fprintf(file, "%.6f %.6f %.6f\n", end, usage.ru_utime.tv_sec + usage.ru_utime.tv_usec / 1e6,
            tree_seconds(getppid()));
    return fclose(file) != 0 || status != 0;
}
