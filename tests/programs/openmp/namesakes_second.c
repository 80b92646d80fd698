/* One of two files whose static functions of one name each open a region. */
#include "../spin.h"

void second_stage(void);

NOINLINE static void kernel(void)
{
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 500000; i++)
        KEEP_FRAME();
}

void second_stage(void)
{
    kernel();
    KEEP_FRAME();
}
