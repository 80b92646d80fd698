/* perf_event_open(2), and what its refusals mean. */
#pragma once
#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/types.h>

/* A descriptor, or -1 with errno set. Whatever is optional and refused is taken out of `attributes`. */
int perf_open(struct perf_event_attr *attributes, pid_t tid, int cpu);

/* Whether the errno `reason` says that the processor or kernel cannot sample such an event. */
bool perf_lacks_event(int reason);

/* Sets `error` to what the errno `reason` means, and how to get permission. */
void perf_explain_refusal(GError **error, int reason);
