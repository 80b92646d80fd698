/* A hash of strings for GHashTable that a hostile profile cannot make collide, as it can g_str_hash. */
#pragma once
#include <glib.h>

guint text_hash(gconstpointer text);
