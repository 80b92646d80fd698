/* Suggestions for a name that matches nothing. */
#pragma once
#include <glib.h>

/* The few keys of `names` most like `wanted`, joined by commas, for the caller to free; NULL if there are no keys. */
char *near_names(const char *wanted, GHashTable *names);
