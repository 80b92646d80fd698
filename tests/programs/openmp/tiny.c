/* Usage: tiny REGIONS DEPTH
 * Opens that many regions with almost no work, from two callers in turn, beneath that many frames. */
#include <stdlib.h>

#include "../spin.h"

NOINLINE static void region(void)
{
#pragma omp parallel
    for (int i = 0; i < 100; i++)
        KEEP_FRAME();
    KEEP_FRAME();
}

NOINLINE static void other_caller(void)
{
    region();
    KEEP_FRAME();
}

NOINLINE static void descend(long regions, long depth)
{
    if (depth > 0)
        descend(regions, depth - 1);
    for (long i = 0; depth == 0 && i < regions; i += 2) {
        region();
        other_caller();
    }
    KEEP_FRAME();
}

int main(int argc, char **argv)
{
    if (argc == 3)
        descend(strtol(argv[1], NULL, 10), strtol(argv[2], NULL, 10));
    return argc != 3;
}
