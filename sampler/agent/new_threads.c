/* Wrappers of the calls that start threads, so that each new thread begins in threads_run. */
#include <pthread.h>
#include <threads.h>
#include <unistd.h>

#include "sampler/agent/lifetime.h"
#include "sampler/agent/threads.h"

/* Another library's constructor may start a thread before the agent's constructor has run. */
static Thread *prepare_thread(void *(*function)(void *), void *argument)
{
    agent_start(environ);
    return threads_prepare(function, argument);
}

WRAPS(pthread_create);
EXPORTED int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*function)(void *), void *argument)
{
    Thread *thread = prepare_thread(function, argument);
    if (!thread)
        return NEXT(pthread_create)(id, attributes, function, argument);
    int result = NEXT(pthread_create)(id, attributes, threads_run, thread);
    if (result != 0)
        threads_abandon(thread);
    return result;
}

/* The thread functions of C11 and of POSIX return their results in the same register. */
WRAPS(thrd_create);
EXPORTED int thrd_create(thrd_t *id, thrd_start_t function, void *argument)
{
    Thread *thread = prepare_thread((void *(*)(void *))(void *)function, argument);
    if (!thread)
        return NEXT(thrd_create)(id, function, argument);
    int result = NEXT(thrd_create)(id, (thrd_start_t)(void *)threads_run, thread);
    if (result != thrd_success)
        threads_abandon(thread);
    return result;
}
