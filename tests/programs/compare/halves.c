/* Usage: halves ROUNDS [PERCENT]
 * Half of its time is in `planted`, which PERCENT slows, and the rest in two others. All of it stays in the cache. */
#include <stdio.h>
#include <stdlib.h>

#include "../spin.h"

enum { CELLS = 1024 };
static unsigned long cells[CELLS];

#define DEFINE_WORK(name, increment)                                                                                   \
    static NOINLINE unsigned long name(unsigned long state, long steps)                                                \
    {                                                                                                                  \
        for (long i = 0; i < steps; i++)                                                                               \
            cells[i % CELLS] = state = state * 6364136223846793005 + (increment);                                      \
        return state;                                                                                                  \
    }

DEFINE_WORK(planted, 1)
DEFINE_WORK(steady, 3)
DEFINE_WORK(minor, 5)

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1, percent = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    unsigned long state = 1;
    for (long round = 0; round < rounds; round++)
        state = minor(steady(planted(state, 5000 * (100 + percent)), 350000), 150000);
    return puts(cells[state % CELLS] ? "done" : "zero") < 0;
}
