/* An idle process that forks workers for gpprof, which cannot fork them itself once it has threads. There is at most
 * one nursery.
 *
 * Its children are not gpprof's, so no wait of gpprof's meets them, and the ptrace sampler does not take them for the
 * program's orphans. They have a session of their own, block the signals that can be blocked, hold none of gpprof's
 * descriptors, dump no core, and are killed when gpprof ends, in whatever way. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Stops the nursery at the end of a scope. */
typedef bool Nursery;

/* gpprof must have no other threads, and no sampler yet. `prepare`, unless NULL, runs first in the new process.
 * Without room for helpers (helper_process.h) or a process, there is no nursery, and it returns false. */
Nursery nursery_start(void (*prepare)(void));

/* Kills the workers and waits for them. No thread may be using a worker. */
void nursery_stop(void);

static inline void nursery_leave_scope(G_GNUC_UNUSED Nursery *nursery)
{
    nursery_stop();
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Nursery, nursery_leave_scope)

/* False in the nursery's own children too. */
bool nursery_is_running(void);

/* Starts a process called `name` that runs `serve` and then exits. Both `name` and `context` must be static constants.
 * Returns the other end of its stream socket, or -1 if there is no such process. Thread-safe. */
int nursery_spawn(const char *name, void (*serve)(int socket, const void *context), const void *context);
