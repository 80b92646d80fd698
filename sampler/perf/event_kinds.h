/* The events that can be sampled beside time, by the names that perf(1) gives them. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_EVENTS = 16 }; /* In one recording. */

typedef struct PerfEventKind {
    const char *name, *alias; /* The metric takes `name`. `alias` may be NULL. */
    uint32_t type;            /* This and `config` are as in perf_event_open(2). */
    uint32_t config;
    bool is_kernels; /* The event happens only in the kernel, on behalf of the function that the thread was in. */
    bool is_rare;    /* Of a hardware event: it comes far less often than once a cycle, as a miss does. */
} PerfEventKind;

/* Ended by a kind with no name. */
extern const PerfEventKind PERF_EVENT_KINDS[];

/* By name or alias, in any case. NULL if there is none. */
const PerfEventKind *event_kind_find(const char *name);

/* Whether the processor counts the event, and not the kernel. */
bool event_kind_is_hardware(const PerfEventKind *kind);
