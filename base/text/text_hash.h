/* A hash of strings for GHashTable that a hostile profile cannot make collide, as it can g_str_hash. */
#pragma once
#include "base/pool.h"

guint text_hash(gconstpointer text);

/* A table keyed by text, which owns neither keys nor values. */
static inline GHashTable *pool_text_table(Pool *pool)
{
    return pool_table(pool, g_hash_table_new(text_hash, g_str_equal));
}
