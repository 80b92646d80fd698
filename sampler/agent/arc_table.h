/* A thread's index of its arcs in the count area. All of it is signal-safe, and uses no vector register. */
#pragma once
#include "base/channel/count_area.h"
#include "sampler/agent/own_maps.h"

enum { ARC_BUCKETS = 1 << 15 };

/* A fork leaves the table all zeros in the child, which therefore starts records of its own. */
typedef struct ArcTable {
    struct ArcTable *previous;
    uint32_t tid, owner;
    uint32_t buckets[ARC_BUCKETS];
    MapsLine line; /* Too large for the stack of a fibre or a signal handler. */
} ArcTable;

extern __attribute__((visibility("hidden"))) CountArea *count_area;
extern __attribute__((visibility("hidden"), tls_model("initial-exec"))) _Thread_local ArcTable *own_arc_table;

/* Calls from one part of the code share pages of the table, of which a brief thread then touches few. */
static inline __attribute__((always_inline)) uint32_t *arc_bucket(ArcTable *table, uint64_t hook, uint64_t caller)
{
    return &table->buckets[(caller + hook * 3) / 4 % ARC_BUCKETS];
}

/* False if the thread has no such arc yet. */
static inline __attribute__((always_inline)) bool arc_table_count(uint64_t hook, uint64_t caller, uint64_t function)
{
    ArcTable *table = own_arc_table;
    for (uint32_t index = table ? *arc_bucket(table, hook, caller) : 0; index;) {
        CountArc *arc = &count_area->records[index].arc;
        if (arc->addresses[ARC_HOOK] == hook && arc->addresses[ARC_CALLER] == caller &&
            arc->addresses[ARC_FUNCTION] == function) {
            bare_increment(&arc->count);
            return true;
        }
        index = arc->next_in_bucket;
    }
    return false;
}

KEEPS_REGISTERS void arc_table_add(uint64_t hook, uint64_t caller, uint64_t function);

/* `address` is the value of COUNT_AREA_VARIABLE, or NULL if the variable is lost. Earlier calls are not counted. */
void arc_tables_use_area(const char *address);

/* Retires the arcs of libraries that have gone, since other code may take their addresses. */
void arc_tables_retire_unloaded(void);

/* For the child of a fork, where the kernel cannot wipe memory itself. */
void arc_tables_forget(void);
