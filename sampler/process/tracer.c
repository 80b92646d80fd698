#include "sampler/process/tracer.h"

#include "base/system/clock.h"
#include "sampler/process/scheduling.h"
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

enum { WATCH_INTERVAL_NS = 50000000, NS_PER_S = 1000000000, STACK_BYTES = 2 << 20 };

struct Tracer {
    pthread_t thread;
    pid_t tid;
    sem_t start, done;
    TracerJob *job; /* NULL to end. */
    void *context;
};

static void *serve(void *data)
{
    Tracer *tracer = data;
    tracer->tid = gettid();
    scheduling_set_prompt(true);
    while (TEMP_FAILURE_RETRY(sem_wait(&tracer->start)) == 0 && tracer->job) {
        tracer->job(tracer->context);
        sem_post(&tracer->done);
    }
    return NULL;
}

Tracer *tracer_create(void)
{
    g_autofree Tracer *tracer = g_new0(Tracer, 1);
    sem_init(&tracer->start, 0, 0);
    sem_init(&tracer->done, 0, 0);
    /* gpprof survives a binary that is cut short by handling SIGBUS. */
    sigset_t blocked, given;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &blocked, &given);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int failure = pthread_create(&tracer->thread, &attributes, serve, tracer);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &given, NULL);
    errno = failure;
    return failure ? NULL : g_steal_pointer(&tracer);
}

void tracer_destroy(Tracer *tracer)
{
    if (!tracer)
        return;
    tracer->job = NULL;
    sem_post(&tracer->start);
    pthread_join(tracer->thread, NULL);
    /* The kernel wakes the joiner before detaching the tracees. The limit is for a debugger, which keeps the tid. */
    for (int i = 0; i < 10000 && tgkill(getpid(), tracer->tid, 0) == 0; i++)
        g_usleep(20);
    g_free(tracer);
}

void tracer_start(Tracer *tracer, TracerJob *job, void *context)
{
    tracer->job = job;
    tracer->context = context;
    sem_post(&tracer->start);
}

void tracer_wait(Tracer *tracer, TracerJob *watch)
{
    for (;;) {
        uint64_t limit_ns = clock_ns(CLOCK_REALTIME) + WATCH_INTERVAL_NS;
        if (sem_timedwait(&tracer->done, &(struct timespec){limit_ns / NS_PER_S, limit_ns % NS_PER_S}) == 0)
            return;
        if (watch)
            watch(tracer->context);
    }
}

void tracer_run(Tracer *tracer, TracerJob *job, TracerJob *watch, void *context)
{
    tracer_start(tracer, job, context);
    tracer_wait(tracer, watch);
}
