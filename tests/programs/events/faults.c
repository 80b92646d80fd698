/* Usage: faults MODE CYCLE ROUNDS
 * Each round has CYCLE page faults, sleeps or steps of arithmetic: three quarters in `three`, then a quarter in `one`.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../spin.h"

enum { PAGES = 64 };

static long cycle, rounds;
static int sleeps, computes;
static double pause_ms; /* Of computing, before each event of `one`. */
static _Thread_local volatile char *pages;
static _Thread_local long touched;

ALWAYS_INLINE void cause_events(long count, double ms)
{
    for (; computes && count > 0; count--)
        __asm__ volatile("" : "+r"(count));
    long size = getpagesize();
    if (!pages)
        pages = mmap(NULL, PAGES * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long i = 0; i < count; i++) {
        if (ms > 0)
            spin(ms);
        if (sleeps)
            usleep(100);
        else
            pages[touched++ % PAGES * size] = 1; /* The faulting line. */
        if (touched % PAGES == 0)
            madvise((void *)pages, PAGES * size, MADV_DONTNEED);
    }
}

static NOINLINE void three(void)
{
    cause_events(cycle / 4 * 3, 0);
}

static NOINLINE void one(void)
{
    cause_events(cycle / 4, pause_ms);
}

static NOINLINE void *round_alone(void *unused)
{
    three();
    one();
    munmap((void *)pages, (size_t)PAGES * getpagesize());
    return unused;
}

static NOINLINE void in_threads(void)
{
    pthread_t thread;
    for (long i = 0; i < rounds; i++)
        if (pthread_create(&thread, NULL, round_alone, NULL) == 0)
            pthread_join(thread, NULL);
}

static NOINLINE void in_children(void)
{
    for (long i = 0; i < rounds; i++) {
        if (fork() == 0)
            _exit(round_alone(NULL) != NULL);
        wait(NULL);
    }
}

static NOINLINE void in_region(void (*work)(void))
{
#pragma omp parallel num_threads(2)
    for (long i = 0; i < rounds; i++)
        work();
    KEEP_FRAME();
}

static NOINLINE void first_opener(void)
{
    in_region(three);
    KEEP_FRAME();
}

static NOINLINE void second_opener(void)
{
    in_region(one);
    KEEP_FRAME();
}

static NOINLINE void grow_stack(void)
{
    volatile char frame[4 << 20];
    for (long i = sizeof frame - 1; i >= 0; i -= 4096)
        frame[i] = 1;
    (void)frame[0];
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    cycle = strtol(argv[2], NULL, 10);
    rounds = strtol(argv[3], NULL, 10);
    sleeps = strcmp(argv[1], "sleeps") == 0;
    computes = strcmp(argv[1], "computes") == 0;
    pause_ms = strcmp(argv[1], "uneven") == 0 ? 0.02 : 0;
    if (strcmp(argv[1], "threads") == 0) {
        in_threads();
    } else if (strcmp(argv[1], "children") == 0) {
        in_children();
    } else if (strcmp(argv[1], "stack") == 0) {
        grow_stack();
    } else if (strcmp(argv[1], "regions") == 0) {
        first_opener();
        second_opener();
    } else {
        for (long i = 0; i < rounds; i++) {
            three();
            one();
        }
    }
    return 0;
}
