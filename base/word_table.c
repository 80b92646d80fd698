#include "base/word_table.h"

#include "base/number_key.h"

static guint hash_words(gconstpointer data, int count)
{
    uintptr_t hash = 0, word;
    for (int i = 0; i < count; i++) {
        memcpy(&word, (const char *)data + i * sizeof word, sizeof word);
        hash = hash * 1000003 + word;
    }
    return number_key_hash(NUMBER_KEY(hash));
}

/* GLib gives hash and equality functions no context, so each key length needs its own pair. */
#define DEFINE_KEY(count)                                                                                              \
    static guint hash_##count(gconstpointer data)                                                                      \
    {                                                                                                                  \
        return hash_words(data, count);                                                                                \
    }                                                                                                                  \
    static gboolean equal_##count(gconstpointer a, gconstpointer b)                                                    \
    {                                                                                                                  \
        return memcmp(a, b, (count) * sizeof(uintptr_t)) == 0;                                                         \
    }
DEFINE_KEY(1)
DEFINE_KEY(2)
DEFINE_KEY(3)
DEFINE_KEY(4)

static const GHashFunc HASHES[] = {NULL, hash_1, hash_2, hash_3, hash_4};
static const GEqualFunc EQUALS[] = {NULL, equal_1, equal_2, equal_3, equal_4};

GHashTable *word_table_create(int words)
{
    return g_hash_table_new_full(HASHES[words], EQUALS[words], g_free, NULL);
}

GHashTable *word_table_create_borrowing(int words)
{
    return g_hash_table_new(HASHES[words], EQUALS[words]);
}

void *word_table_intern(GHashTable *table, const void *key, size_t size, GPtrArray *added)
{
    void *member = g_hash_table_lookup(table, key);
    if (!member) {
        g_hash_table_add(table, member = g_memdup2(key, size));
        if (added)
            g_ptr_array_add(added, member);
    }
    return member;
}
