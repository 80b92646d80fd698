/* Whether gpprof may trace a process, and if not, why. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Attaches to a thread of `pid` and lets go, without stopping or waking it. The error says how to allow tracing. */
bool ptrace_probe(uint32_t pid, GError **error);

/* What kept gpprof from attaching with the errno `reason`, and what to do about it. The caller frees it. */
char *ptrace_explain_refusal(uint32_t pid, uint32_t tid, int reason);

/* kernel.yama.ptrace_scope, or 0 on a kernel without it. */
int ptrace_yama_scope(void);

/* Whether gpprof has CAP_SYS_PTRACE. */
bool ptrace_has_capability(void);

typedef struct {
    int reason; /* An errno. */
    bool call_is_filtered, has_capability, is_same_user, is_dumpable, is_descendant;
    int yama_scope;
    uint32_t tracer_pid;
} PtraceObstacles;

char *ptrace_describe_obstacles(PtraceObstacles obstacles);
