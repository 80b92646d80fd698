#include "base/pool.h"

#include "base/number_key.h"

typedef struct {
    void *object;
    GDestroyNotify destroy;
} Owned;

struct Pool {
    GArray *objects;
    GPtrArray *memory;
};

Pool *pool_create(void)
{
    Pool *pool = g_new(Pool, 1);
    *pool = (Pool){g_array_new(FALSE, FALSE, sizeof(Owned)), g_ptr_array_new_with_free_func(g_free)};
    return pool;
}

void pool_destroy(Pool *pool)
{
    if (!pool)
        return;
    for (guint i = pool->objects->len; i-- > 0;) {
        Owned owned = g_array_index(pool->objects, Owned, i);
        owned.destroy(owned.object);
    }
    g_array_unref(pool->objects);
    g_ptr_array_unref(pool->memory);
    g_free(pool);
}

void *pool_own(Pool *pool, void *object, GDestroyNotify destroy)
{
    g_array_append_val(pool->objects, ((Owned){object, destroy}));
    return object;
}

void *pool_own_memory(Pool *pool, void *memory)
{
    g_ptr_array_add(pool->memory, memory);
    return memory;
}

char *pool_text(Pool *pool, const char *text)
{
    return pool_own_memory(pool, g_strdup(text));
}

GArray *pool_array(Pool *pool, guint element_size, guint length)
{
    return POOL_OWN(pool, g_array_set_size(g_array_new(FALSE, TRUE, element_size), length), g_array_unref);
}

GPtrArray *pool_pointers(Pool *pool)
{
    return POOL_OWN(pool, g_ptr_array_new(), g_ptr_array_unref);
}

GPtrArray *pool_owning_pointers(Pool *pool)
{
    return POOL_OWN(pool, g_ptr_array_new_with_free_func(g_free), g_ptr_array_unref);
}

GHashTable *pool_table(Pool *pool, GHashTable *table)
{
    return POOL_OWN(pool, table, g_hash_table_unref);
}

GHashTable *pool_number_table(Pool *pool)
{
    return pool_table(pool, g_hash_table_new(number_key_hash, NULL));
}
