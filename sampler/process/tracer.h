/* A thread of gpprof to attach from. It runs a job only while its owner waits, so a job may use the owner's data
 * without a lock.
 *
 * ptrace cannot detach from a thread that has not stopped yet. Only the tracer's end does that, hence this thread. */
#pragma once
#include <glib.h>

typedef struct Tracer Tracer;
typedef void TracerJob(void *context);

/* NULL, with errno set, if no thread can be started. */
Tracer *tracer_create(void);

/* Lets go of all attached threads. Their signals are kept, unless a wait has taken the stop's status. */
void tracer_destroy(Tracer *tracer);

/* Returns when `job` has returned. If the job takes long, the caller runs `watch`, which may be NULL, now and then. */
void tracer_run(Tracer *tracer, TracerJob *job, TracerJob *watch, void *context);

/* The two halves of tracer_run, for a job that uses nothing of its owner's. */
void tracer_start(Tracer *tracer, TracerJob *job, void *context);
void tracer_wait(Tracer *tracer, TracerJob *watch);
