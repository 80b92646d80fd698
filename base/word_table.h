/* Sets of structures that are known by their first one to four pointer-sized members. */
#pragma once
#include <glib.h>

GHashTable *word_table_create(int words);

/* For members that the caller owns, and adds with g_hash_table_add. */
GHashTable *word_table_create_borrowing(int words);

/* The member that equals `key`, or else a copy of `key`, which the table owns and which is appended to `added` unless
 * that is NULL. */
void *word_table_intern(GHashTable *table, const void *key, size_t size, GPtrArray *added);
