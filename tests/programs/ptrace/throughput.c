/* Usage: ptrace-throughput BUSY_THREADS IDLE_THREADS DEPTH
 * Prints the seconds for which its busy threads really ran in one second. They read the clock without pause, and a step
 * of more than 2 us counts as lost, so the figure does not depend on the processor's speed. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../spin.h"

enum { SECOND_NS = 1000000000, LONGEST_STEP_NS = 2000 };

static long depth, start_ns;
static atomic_long useful_ns;

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND_NS + now.tv_nsec;
}

NOINLINE void count_useful_time(long levels)
{
    volatile char padding[100];
    padding[0] = 0;
    long sum_ns = 0;
    if (levels > 0)
        count_useful_time(levels - 1);
    for (long last = now_ns(), now; levels == 0 && (now = now_ns()) < start_ns + SECOND_NS; last = now)
        sum_ns += last >= start_ns && now - last < LONGEST_STEP_NS ? now - last : 0;
    useful_ns += sum_ns + padding[0];
}

static void *work(void *unused)
{
    count_useful_time(depth);
    return unused;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    long busy = strtol(argv[1], NULL, 10);
    pthread_t *threads = calloc(busy, sizeof *threads);
    depth = strtol(argv[3], NULL, 10);
    for (long i = strtol(argv[2], NULL, 10); i > 0; i--)
        pthread_create(threads, NULL, idle, NULL);
    /* gpprof reads debug information at first, whichever the sampler. */
    start_ns = now_ns() + SECOND_NS / 2;
    for (long i = 0; i < busy; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (long i = 0; i < busy; i++)
        pthread_join(threads[i], NULL);
    printf("%f\n", (double)useful_ns / SECOND_NS);
    free(threads);
    return 0;
}
