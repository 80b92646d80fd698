// Prints what gpprof ptx must say of the kernels of loops.cu, by running their loops. Every guard passes.
#include <cstdio>
#include <cstring>

static volatile float x[2048];

int main()
{
    const int n = 1;
    long steps;
#define STEP(index) steps++
#define DATA true
#define LOOP(name, ...)                                                                                                \
    {                                                                                                                  \
        steps = 0;                                                                                                     \
        __VA_ARGS__;                                                                                                   \
    }                                                                                                                  \
    if (strncmp(#name, "open_", 5) == 0)                                                                               \
        printf("%s not exact\n", #name);                                                                               \
    else                                                                                                               \
        printf("%s %ld %ld\n", #name, 2 * steps, 4 * steps);
#include "loops.h"
}
