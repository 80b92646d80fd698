#include "sampler/agent/next.h"

#include <dlfcn.h>

extern __attribute__((visibility("hidden"))) NextFunction __start_next_functions[], __stop_next_functions[];

void *next_function_find(NextFunction *function)
{
    /* The agent wraps dlsym too, so the C library's is found by dlvsym. */
    static __typeof__(&dlsym) look_up;
    if (!look_up)
        look_up = (__typeof__(look_up))dlvsym(RTLD_NEXT, "dlsym", FIRST_SYMBOL_VERSION);
    return function->address = look_up(RTLD_NEXT, function->name);
}

void next_functions_find_all(void)
{
    for (NextFunction *function = __start_next_functions; function != __stop_next_functions; function++)
        next_function_find(function);
}
