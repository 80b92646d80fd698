/* Opens a region through each of the runtime's functions for that, and fails if a result is wrong. As a library, it is
 * run by late.c. */
#include <stdio.h>

#include "../spin.h"

enum { PARTS = 8, SUM = PARTS * (PARTS - 1) / 2, PART_MS = 5 };

static int sum;

NOINLINE static void part(int number)
{
    spin(PART_MS);
#pragma omp atomic
    sum += number;
}

#define PRAGMA(text) _Pragma(#text)
#define DEFINE_LOOP(name, ...)                                                                                         \
    NOINLINE static void name(void)                                                                                    \
    {                                                                                                                  \
        PRAGMA(omp parallel for num_threads(2) schedule(__VA_ARGS__))                                                  \
        for (int i = 0; i < PARTS; i++)                                                                                \
            part(i);                                                                                                   \
        KEEP_FRAME();                                                                                                  \
    }
DEFINE_LOOP(in_blocks, static)
DEFINE_LOOP(on_demand, dynamic, 2)
DEFINE_LOOP(in_order, monotonic : dynamic)
DEFINE_LOOP(guided, guided)
DEFINE_LOOP(as_told, runtime)

NOINLINE static void sections(void)
{
#pragma omp parallel sections num_threads(2)
    {
#pragma omp section
        for (int i = 0; i < PARTS; i += 2)
            part(i);
#pragma omp section
        for (int i = 1; i < PARTS; i += 2)
            part(i);
    }
    KEEP_FRAME();
}

NOINLINE static void reducing(void)
{
    int total = 0;
#pragma omp parallel num_threads(2) reduction(task, + : total)
#pragma omp single
    for (int i = 0; i < PARTS; i++) {
#pragma omp task in_reduction(+ : total)
        {
            part(0);
            total += i;
        }
    }
    sum = total;
}

int main(void)
{
    static void (*const constructs[])(void) = {in_blocks, on_demand, in_order, guided, as_told, sections, reducing};
    for (size_t i = 0; i < sizeof constructs / sizeof *constructs; i++) {
        sum = 0;
        constructs[i]();
        if (sum != SUM)
            return printf("construct %zu gave %d\n", i, sum) > 0;
    }
    return 0;
}
