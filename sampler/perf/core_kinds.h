/* The kinds of core in the processor. Each has a performance-monitoring unit (PMU) of its own: cpu_core and cpu_atom on
 * Intel's hybrids, one for each design on Arm's big.LITTLE. A hardware event is opened with each CPU's own PMU. */
#pragma once
#include <glib.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdint.h>

#define PMU_FOLDER "/sys/bus/event_source/devices"

typedef struct {
    char name[64];
    uint32_t type; /* The PMU's number, or 0 where all cores are of one kind. */
    unsigned max_precise;
    cpu_set_t cpus;
} CoreKind;

/* An array of at least one CoreKind, from a folder that is laid out as PMU_FOLDER. */
GArray *core_kinds_read(const char *folder);

/* The kind that lists `cpu`, or the first kind if none does. */
const CoreKind *core_kinds_of_cpu(const GArray *kinds, int cpu);

/* Directs the hardware event in `attributes` at that kind of core, and asks for the exact instruction if that PMU can
 * give it. */
void core_kind_aim(const CoreKind *kind, struct perf_event_attr *attributes);
