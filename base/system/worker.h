/* A worker answers requests in a process of its own, so that code which crashes, hangs or runs out of memory on its
 * input costs only that answer. The process comes from nursery.h at the first request, and is replaced when it ends.
 * Where no process can be had, requests are answered in the calling thread, with no such protection. Not
 * thread-safe. */
#pragma once
#include "base/byte_reader.h"
#include "base/system/socket_message.h"

typedef struct Worker Worker;

typedef struct {
    const char *name;
    unsigned cpu_ms; /* For each request; watchdog.h can add to it. */

    /* Appends to `reply`. `*state` is NULL at first, and again in each new process, so a request must stand alone.
     * Returns whether the state goes on using `descriptors`, which it must not close. */
    bool (*answer)(void **state, ByteReader request, Descriptors descriptors, GByteArray *reply);
    GDestroyNotify destroy_state; /* NULL if the role keeps no state. */
} WorkerRole;

/* `role` must be a static constant. */
Worker *worker_create(const WorkerRole *role);
void worker_destroy(Worker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Worker, worker_destroy)

/* Replaces the contents of `reply`, which a damaged process may have garbled. False if a fresh process ended on this
 * request. If an older process ends, the request is tried again, since another request may have damaged it. */
bool worker_ask(Worker *worker, const GByteArray *request, Descriptors descriptors, GByteArray *reply);

/* Gives up the present process, as after a garbled reply. */
void worker_dismiss(Worker *worker);
