#include "sampler/perf/throttle.h"

struct Throttle {
    uint64_t tick_ns;
    GHashTable *since, *owed; /* tid -> nanoseconds */
};

Throttle *throttle_create(uint64_t tick_ns)
{
    Throttle *throttle = g_new(Throttle, 1);
    *throttle = (Throttle){tick_ns, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    return throttle;
}

void throttle_destroy(Throttle *throttle)
{
    g_hash_table_unref(throttle->since);
    g_hash_table_unref(throttle->owed);
    g_free(throttle);
}

static uint64_t take(GHashTable *table, uint32_t tid)
{
    gpointer ns;
    return g_hash_table_steal_extended(table, NUMBER_KEY(tid), NULL, &ns) ? (uintptr_t)ns : 0;
}

void throttle_begin(Throttle *throttle, uint32_t tid, uint64_t time_ns)
{
    g_hash_table_insert(throttle->since, NUMBER_KEY(tid), NUMBER_KEY(time_ns));
}

void throttle_end(Throttle *throttle, uint32_t tid, uint64_t time_ns)
{
    uint64_t since_ns = take(throttle->since, tid);
    /* If throttling lasted over a tick, the thread left the CPU at an unknown time. */
    if (since_ns && time_ns - since_ns <= throttle->tick_ns)
        g_hash_table_insert(throttle->owed, NUMBER_KEY(tid),
                            NUMBER_KEY(take(throttle->owed, tid) + time_ns - since_ns));
}

uint64_t throttle_take_ns(Throttle *throttle, uint32_t tid)
{
    return take(throttle->owed, tid);
}
