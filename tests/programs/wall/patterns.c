/* Usage: patterns PATTERN [COUNT]
 * Ways in which a host and a device share the wall time. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../spin.h"
#include "device.h"

/* A macro, since an inlined function would be a row of its own. */
#define COMPUTE(ms)                                                                                                    \
    for (double end = thread_ms() + (ms); thread_ms() < end;)                                                          \
        for (volatile int i = 0; i < 200000; i++)

static long count = 15;
static atomic_int stop;

/* Nearly all of its time is in the C library. */
NOINLINE static void prepare(void)
{
    static char from[1 << 18], to[sizeof from];
    for (double end = thread_ms() + 18; thread_ms() < end;) {
        for (int i = 0; i < 20; i++) {
            memmove(to, from, sizeof from); /* copies */
            __asm__ volatile("" : : "r"(to), "r"(from) : "memory");
        }
    }
}

NOINLINE static void tidy(void)
{
    COMPUTE(6) continue;
}

NOINLINE static void accompany(void)
{
    COMPUTE(3) continue;
}

NOINLINE static void *assist(void *unused)
{
    COMPUTE(20) continue;
    return unused;
}

NOINLINE static void *stand_by(void *unused)
{
    while (!stop)
        COMPUTE(1) continue;
    return unused;
}

static pthread_t start(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, argument) != 0)
        exit(1);
    return thread;
}

static void alternate(void)
{
    for (int round = 0; round < count; round++) {
        prepare();
        device_launch_lengthy(0, 18000);
        device_launch_brief(0, 6000);
        device_wait(0);
        tidy();
    }
}

static void overlap(void)
{
    for (int round = 0; round < count; round++) {
        device_launch_lengthy(0, 40000);
        accompany();
        device_wait(0);
    }
}

/* The second sleep outlasts its kernel. */
static void sleep_by_turns(void)
{
    for (int round = 0; round < count; round++) {
        device_launch_brief(0, 100);
        device_wait(0);
        usleep(10000);
        device_launch_lengthy(0, 10000);
        usleep(20000);
        device_wait(0);
    }
}

/* The launching thread waits, for the device and then for its worker. */
static void delegate(void)
{
    /* Whatever overlaps a driver's first compilation is start-up. */
    device_launch_lengthy(0, 0);
    device_wait(0);
    for (int round = 0; round < count; round++) {
        pthread_t worker = start(assist, NULL);
        device_launch_lengthy(0, 10000);
        device_wait(0);
        pthread_join(worker, NULL);
    }
}

static void with_bystander(void)
{
    pthread_t bystander = start(stand_by, NULL);
    alternate();
    stop = 1;
    pthread_join(bystander, NULL);
}

static void *launch_in_thread(void *queue)
{
    for (int round = 0; round < count; round++) {
        device_launch_lengthy(*(int *)queue, 20000);
        device_wait(*(int *)queue);
    }
    return NULL;
}

static void two_launchers(void)
{
    pthread_t other = start(launch_in_thread, &(int){1});
    launch_in_thread(&(int){0});
    pthread_join(other, NULL);
}

static void set_up_late(void)
{
    for (int round = 0; round < count; round++) {
        device_launch_brief(0, 1000);
        device_wait(0);
        device_set_up_again();
    }
}

/* Prints its greatest memory, in KB, after each quarter. */
static void launch_many(long between_waits)
{
    for (long launched = 1; launched <= count; launched++) {
        device_launch_brief(0, 0);
        if (launched % between_waits == 0 || launched == count)
            device_wait(0);
        struct rusage use;
        if (launched % (count / 4 + !(count / 4)) == 0 && getrusage(RUSAGE_SELF, &use) == 0)
            printf("%ld %ld\n", launched, use.ru_maxrss);
    }
}

static void many(void)
{
    launch_many(1000);
}

static void lockstep(void)
{
    launch_many(1);
}

/* Its launches wait for the file `go`, and it says when they are over. */
static void many_on_cue(void)
{
    device_launch_brief(0, 0);
    device_wait(0);
    FILE *ids = fopen("pid", "w");
    if (!ids || fprintf(ids, "%d %d\n", getpid(), getppid()) < 0 || fclose(ids) != 0)
        exit(1);
    while (access("go", F_OK) != 0)
        usleep(1000);
    many();
    puts("launched");
    fflush(stdout);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } patterns[] = {
        {"alternate", alternate},      {"overlap", overlap},         {"sleep", sleep_by_turns}, {"delegate", delegate},
        {"bystander", with_bystander}, {"launchers", two_launchers}, {"set-up", set_up_late},   {"many", many},
        {"lockstep", lockstep},        {"on-cue", many_on_cue}};
    if (argc > 2)
        count = strtol(argv[2], NULL, 10);
    for (size_t i = 0; argc > 1 && i < sizeof patterns / sizeof *patterns; i++) {
        if (strcmp(argv[1], patterns[i].name) == 0) {
            device_open();
            patterns[i].run();
            return 0;
        }
    }
    return 2;
}
