// The loads are volatile, so that the compiler keeps every one.
#define STEP(index) v = __builtin_fmaf(v, v, x[index])
#define DATA (v >= 0)
#define LOOP(name, ...)                                                                                                \
    extern "C" __attribute__((global)) void name(volatile float *x, float v, int n)                                    \
    {                                                                                                                  \
        __VA_ARGS__;                                                                                                   \
        *x = v;                                                                                                        \
    }
#include "loops.h"
