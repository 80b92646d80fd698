/* A pool owns objects that end together, so that a structure built of them needs no destructor. It frees nothing before
 * its own end, so objects that are made afresh for each of many inputs belong in a pool for that input. */
#pragma once
#include <glib.h>

typedef struct Pool Pool;

Pool *pool_create(void);
void pool_destroy(Pool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pool, pool_destroy)

/* These return what they are given. Objects are destroyed last first, and before any memory is freed. */
void *pool_own(Pool *pool, void *object, GDestroyNotify destroy);
void *pool_own_memory(Pool *pool, void *memory); /* From g_malloc, or NULL. */
#define POOL_OWN(pool, object, destroy) pool_own(pool, object, (GDestroyNotify)(destroy))

/* As g_strdup. */
char *pool_text(Pool *pool, const char *text);

/* As g_new0. */
#define POOL_NEW(pool, Type, count) ((Type *)pool_own_memory(pool, g_new0(Type, count)))

/* Containers, which own nothing that they hold. An array begins with `length` elements, and new ones are zero. */
GArray *pool_array(Pool *pool, guint element_size, guint length);
GPtrArray *pool_pointers(Pool *pool);
GHashTable *pool_number_table(Pool *pool); /* Its keys are addresses, or as in number_key.h. */

/* An array that frees its pointers with g_free. */
GPtrArray *pool_owning_pointers(Pool *pool);

/* Takes over a table of any other kind. */
GHashTable *pool_table(Pool *pool, GHashTable *table);
