/* Suggestions for a name that matches nothing. */
#pragma once
#include <glib.h>

/* The few keys of `names` that are most like `wanted`, joined by commas; NULL if it is empty. The caller frees it. */
char *near_names(const char *wanted, GHashTable *names);
