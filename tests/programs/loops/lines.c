/* Loops whose tests or cold parts get another line from gcc. Each runs for 100 ms of CPU time. */
#include <math.h>

#include "../spin.h"

static volatile int side = 500;

static NOINLINE double nest(int n)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++)     // OUTER
        for (int j = 0; j < i; j++) // INNER
            sum += sqrt(i + j);     // INNER_END
    return sum;
}

static NOINLINE double serial(long n)
{
    double sum = 0;
    for (long i = 0; i < n; i++) // SERIAL
        sum += sqrt((double)i);  // SERIAL_END
    side = 500;
    return sum;
}

int main(void)
{
    double sum = 0;
    for (double end = thread_ms() + 100; thread_ms() < end;)
        sum += nest(side);
    for (double end = thread_ms() + 100; thread_ms() < end;)
        sum += serial(100L * side);
    return sum < 0;
}
