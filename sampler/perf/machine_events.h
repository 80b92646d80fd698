/* Which events this user can sample on this machine. It is found by opening them on gpprof itself. */
#pragma once
#include <glib.h>

#include "sampler/perf/event_kinds.h"

/* Their names, as "a, b, c"; empty if there are none. The caller frees it. */
char *machine_events_list(void);

/* The event of that name or alias. NULL unless it can be sampled: `error` then says why, and lists those that can. */
const PerfEventKind *machine_events_find(const char *name, GError **error);
