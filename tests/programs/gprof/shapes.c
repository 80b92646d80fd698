/* Call graphs of each shape that gprof knows: a shared callee, recursion and a cycle. */
#include <stdlib.h>

#define KEPT __attribute__((noipa)) /* NOLINT(clang-diagnostic-unknown-attributes): it is for GCC. */

static volatile unsigned long sink;

KEPT static void shared(long rounds)
{
    for (long i = 0; i < rounds; i++)
        sink += i; /* hot line */
}

KEPT static void often(long rounds)
{
    for (int i = 0; i < 30; i++)
        shared(rounds / 30); /* call line */
}

KEPT static void seldom(long rounds)
{
    for (int i = 0; i < 10; i++)
        shared(rounds / 10);
}

KEPT static void descend(int depth, long rounds)
{
    for (long i = 0; i < rounds; i++)
        sink += i;
    if (depth > 0)
        descend(depth - 1, rounds);
    sink++;
}

static void pong(int depth, long rounds);

KEPT static void ping(int depth, long rounds)
{
    if (depth > 0)
        pong(depth - 1, rounds);
    sink++;
}

KEPT static void pong(int depth, long rounds)
{
    for (long i = 0; i < rounds; i++)
        sink += i;
    shared(rounds);
    ping(depth, rounds);
    sink++;
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? atol(argv[1]) : 20000000;
    often(rounds);
    seldom(rounds);
    for (int i = 0; i < 3; i++)
        descend(4, rounds / 15);
    for (int i = 0; i < 2; i++)
        ping(4, rounds / 16);
    return 0;
}
