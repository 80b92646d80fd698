/* Functions that the compiler inlines, splits, clones, merges, jumps to or turns into a loop, and some of the C
 * library's. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../spin.h"

static volatile int sink;

/* Inlined once, where no sample will fall, and called 100 times. */
static inline __attribute__((always_inline)) void copied(void)
{
    sink++;
}

#ifndef __clang__
__attribute__((noinline, optimize("ipa-cp-clone")))
#else
NOINLINE
#endif
static void
cloned(int step, int unused)
{
    (void)unused;
    sink += step;
}

NOINLINE void jumped_to(void)
{
    sink++;
}

NOINLINE void jumps(void)
{
    sink++;
    jumped_to();
}

/* gcc keeps the code of just one. */
static __attribute__((noinline)) void twin(void)
{
    sink += 7;
}

static __attribute__((noinline)) void other_twin(void)
{
    sink += 7;
}

NOINLINE void starts_with_loop(volatile int *left)
{
    while (--*left > 0)
        continue;
}

NOINLINE void region(void)
{
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 10; i++)
        cloned(3, i);
}

int main(void)
{
    void (*volatile pointer)(void) = copied;
    void *(*volatile copy)(void *, const void *, size_t) = memcpy;
    volatile double x = 0.5;
    char from[64] = "", to[64];
    for (int i = 0; i < 100; i++) {
        pointer();
        cloned(3, i);
        jumps();
        starts_with_loop(&(int){5});
        copy(to, from, sizeof to);
        x = sin(x) + exp(-x);
    }
    copied();
    twin();
    other_twin();
    region();
    return 0;
}
