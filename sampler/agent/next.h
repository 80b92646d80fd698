/* How the agent wraps a function of the C library. */
#pragma once
#include <errno.h>

#include "sampler/agent/bare.h"

typedef struct {
    const char *name;
    void *address;
} NextFunction;

void *next_function_find(NextFunction *function);

/* Looks up every function that WRAPS names, since a look-up is not safe in a signal handler or after vfork. */
void next_functions_find_all(void);

#define WRAPS(name) static NextFunction next_##name __attribute__((section("next_functions"), used)) = {#name, NULL}

/* The definition that the program would have had. */
#define NEXT(name) ((__typeof__(&(name)))(next_##name.address ? next_##name.address : next_function_find(&next_##name)))

/* Turns the result of a bare system call into the C library's form: -1 and errno. */
static inline long with_errno(long result)
{
    if (result >= 0)
        return result;
    errno = -result;
    return -1;
}
