/* The profiled program as a child process, which sees the descriptors, signals, timers and limits that gpprof was
 * given.
 *
 * Signals that reach gpprof but not the program are passed on, and gpprof stops while the program is stopped. Once a
 * program has started, gpprof's signals stay blocked for good, so that it lives to save the profile. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#include "sampler/process/usage.h"

/* The code of such an error is exec's errno. */
#define PROGRAM_EXEC_ERROR g_quark_from_static_string("gpprof-exec")

typedef struct Program Program;

typedef struct {
    int status; /* As from wait(2). */
    Usage usage;
} ProgramEnd;

/* Forks a child that waits for program_start. Call it before gpprof has other threads. */
Program *program_create(char **argv, GError **error);

/* Ends a child that was never started. */
void program_destroy(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_destroy)

/* The Program that has been started and not yet destroyed, or NULL. For a signal handler. */
Program *program_running(void);

pid_t program_pid(const Program *program);

/* Returns once the exec has succeeded or failed. */
bool program_start(Program *program, char **environment, GError **error);

/* Waits until the program ends (true, with `end` set), `other_fd` is readable or `timeout_ms` have passed. */
bool program_wait(Program *program, int other_fd, int timeout_ms, ProgramEnd *end);

/* From now on program_wait allocates nothing, and gives no usage. */
void program_forgo_usage(Program *program);

/* Does as init would for the ended orphans that a sampler, now destroyed, had adopted. */
void program_reap_orphans(Program *program);
