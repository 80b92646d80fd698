/* Hash tables whose values are 64-bit numbers, held in the pointer itself. A key that is missing has 0. */
#pragma once
#include "base/number_key.h"

static inline uint64_t number_table_get(GHashTable *table, gconstpointer key)
{
    return (uintptr_t)g_hash_table_lookup(table, key);
}

/* Returns the new sum. `key` is kept or freed as by g_hash_table_insert. */
static inline uint64_t number_table_add(GHashTable *table, gconstpointer key, uint64_t amount)
{
    uint64_t sum = number_table_get(table, key) + amount;
    g_hash_table_insert(table, (gpointer)key, NUMBER_KEY(sum));
    return sum;
}
