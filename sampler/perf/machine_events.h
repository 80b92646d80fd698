/* Which events this user can sample on this machine. They are found by opening each on gpprof itself. */
#pragma once
#include <glib.h>

#include "sampler/perf/event_kinds.h"

/* The events' names, as "a, b, c"; empty if there are none. The caller frees it. */
char *machine_events_list(void);

/* The event of that name or alias. NULL unless it can be sampled: `error` then says why, and lists the alternatives. */
const PerfEventKind *machine_events_find(const char *name, GError **error);
