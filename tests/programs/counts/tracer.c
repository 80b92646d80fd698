/* A user's own tracer, which says at exit how many functions were entered and left. */
#include <stdio.h>

static long entered, left;

void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)function, (void)caller;
    __atomic_add_fetch(&entered, 1, __ATOMIC_RELAXED);
}

void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)function, (void)caller;
    __atomic_add_fetch(&left, 1, __ATOMIC_RELAXED);
}

__attribute__((destructor)) static void tell(void)
{
    printf("entered %ld, left %ld\n", entered, left);
}
