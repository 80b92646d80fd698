#include "sampler/perf/event_kinds.h"

#include <glib.h>
#include <linux/perf_event.h>

/* clang-format off */
#define SOFTWARE(event) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##event
#define HARDWARE(event) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event
#define CACHE(cache, operation, result) PERF_TYPE_HW_CACHE, \
    PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | PERF_COUNT_HW_CACHE_RESULT_##result << 16

#define ACCESSES(one, plural, cache, operation, are_rare) \
    {one plural, NULL, CACHE(cache, operation, ACCESS), .is_rare = (are_rare)}, \
    {one "-misses", NULL, CACHE(cache, operation, MISS), .is_rare = true}
#define LOADS(name, cache, are_rare) ACCESSES(name "-load", "s", cache, READ, are_rare)
#define STORES(name, cache, are_rare) ACCESSES(name "-store", "s", cache, WRITE, are_rare)
#define PREFETCHES(name, cache) ACCESSES(name "-prefetch", "es", cache, PREFETCH, true)

const PerfEventKind PERF_EVENT_KINDS[] = {
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), .is_kernels = false},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), .is_kernels = false},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), .is_kernels = false},
    {"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), .is_kernels = false},
    {"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), .is_kernels = false},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), .is_kernels = true},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), .is_kernels = true},

    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), .is_rare = false},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS), .is_rare = false},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES), .is_rare = true},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES), .is_rare = true},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), .is_rare = false},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES), .is_rare = true},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES), .is_rare = true},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), .is_rare = false},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND), .is_rare = false},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND), .is_rare = false},

    LOADS("L1-dcache", L1D, false), STORES("L1-dcache", L1D, false), PREFETCHES("L1-dcache", L1D),
    LOADS("L1-icache", L1I, false), PREFETCHES("L1-icache", L1I),
    LOADS("LLC", LL, true), STORES("LLC", LL, true), PREFETCHES("LLC", LL),
    LOADS("dTLB", DTLB, false), STORES("dTLB", DTLB, false), PREFETCHES("dTLB", DTLB),
    LOADS("iTLB", ITLB, false),
    LOADS("branch", BPU, false),
    LOADS("node", NODE, true), STORES("node", NODE, true), PREFETCHES("node", NODE),
    {0}};
/* clang-format on */

const PerfEventKind *event_kind_find(const char *name)
{
    for (const PerfEventKind *kind = PERF_EVENT_KINDS; kind->name; kind++)
        if (g_ascii_strcasecmp(name, kind->name) == 0 || (kind->alias && g_ascii_strcasecmp(name, kind->alias) == 0))
            return kind;
    return NULL;
}

bool event_kind_is_hardware(const PerfEventKind *kind)
{
    return kind->type != PERF_TYPE_SOFTWARE;
}
