/* Ranks the characters of names by how much they are worth keeping. First comes a function's own name, then whatever
 * tells it from the other names, then its scopes, and then its arguments from the outside in. */
#pragma once
#include <glib.h>

/* A name's ranks are a string of pairs: a count of characters, and their rank. Each is that number plus RANK_DIGIT.
 * Characters of RANK_LAST are shown only in the whole name. */
enum { RANK_DIGIT = '#', RANK_LAST = '~' - RANK_DIGIT };

/* Names with different keys begin their own names differently, so they need not be ranked together. The caller frees
 * the key. */
char *name_ranks_key(const char *name);

/* Adds each of `names`, which are one or more, distinct and fit to show, to `ranks`, with a string that the table must
 * free. */
void name_ranks_add(const GPtrArray *names, GHashTable *ranks);
