#include "gpu/agent/cuda/migrations.h"

#include <stdlib.h>

#include "gpu/agent/agent.h"
#include "gpu/agent/variables.h"

/* Later versions keep its leading fields. */
typedef CUpti_ActivityUnifiedMemoryCounter2 MigrationActivity;

#define COUNTER(name) CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_##name

static struct {
    const char *name;
    CUpti_ActivityUnifiedMemoryCounterKind counter;
    bool has_bytes, has_end;
    _Atomic uint64_t count, bytes, total_ns;
} kinds[] = {
    {.counter = COUNTER(BYTES_TRANSFER_HTOD), .name = "HtoD", .has_bytes = true, .has_end = true},
    {.counter = COUNTER(BYTES_TRANSFER_DTOH), .name = "DtoH", .has_bytes = true, .has_end = true},
    {.counter = COUNTER(BYTES_TRANSFER_DTOD), .name = "DtoD", .has_bytes = true, .has_end = true},
    {.counter = COUNTER(GPU_PAGE_FAULT), .name = "GPU page faults", .has_end = true},
    {.counter = COUNTER(CPU_PAGE_FAULT_COUNT), .name = "CPU page faults"},
};
enum { KINDS = sizeof kinds / sizeof *kinds };

static _Atomic CUptiResult refusal;

void migrations_start(void)
{
    CUpti_ActivityUnifiedMemoryCounterConfig counters[KINDS];
    /* Tracing faults, which have no bytes, can slow the program by 70%. */
    bool with_faults = getenv(AGENT_FAULTS_VARIABLE);
    unsigned count = 0;
    for (int i = 0; i < KINDS; i++)
        if (kinds[i].has_bytes || with_faults)
            counters[count++] = (CUpti_ActivityUnifiedMemoryCounterConfig){
                .scope = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES,
                .kind = kinds[i].counter,
                .enable = 1,
            };
    CUptiResult result = cupti.ActivityConfigureUnifiedMemoryCounter(counters, count);
    refusal = result == CUPTI_SUCCESS ? cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER) : result;
}

void migrations_expect(void)
{
    CUptiResult result = atomic_exchange(&refusal, CUPTI_SUCCESS);
    if (result != CUPTI_SUCCESS)
        cupti_explain("Unified memory's migrations are missing", "enabling their counters", result);
}

void migrations_add(const CUpti_Activity *activity)
{
    const MigrationActivity *migration = (const MigrationActivity *)activity;
    for (int i = 0; i < KINDS; i++) {
        if (kinds[i].counter != migration->counterKind)
            continue;
        kinds[i].bytes += kinds[i].has_bytes ? migration->value : 0;
        if (kinds[i].has_end && migration->start && migration->end > migration->start)
            kinds[i].total_ns += migration->end - migration->start;
        kinds[i].count++;
    }
}

void migrations_send(void)
{
    for (int i = 0; i < KINDS; i++) {
        MigrationRecord record = {.count = atomic_exchange(&kinds[i].count, 0)};
        if (record.count == 0)
            continue;
        record.kind = agent_text(kinds[i].name);
        record.bytes = atomic_exchange(&kinds[i].bytes, 0);
        record.total_ns = atomic_exchange(&kinds[i].total_ns, 0);
        AGENT_SEND(RECORD_MIGRATION, record);
    }
}
