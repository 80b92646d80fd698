/* Shortens the names of a set of functions so that each keeps its own name and what tells it from the others. The work
 * is done when a name first proves too long. */
#pragma once
#include <glib.h>

typedef struct ShortNames ShortNames;

ShortNames *short_names_create(void);
void short_names_destroy(ShortNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ShortNames, short_names_destroy)

/* Before the first name is shortened. `name` is borrowed, and fit to show. */
void short_names_add(ShortNames *names, const char *name);

/* `text` in `width` characters, or in 20 if that is more, with "..." for what is left out. No two texts get the same
 * result: where the room does not allow for their difference, the later one gains a number. Words around a name of the
 * set stay whole, and text with no such name loses its middle. The caller frees the result. */
char *short_names_fit(ShortNames *names, const char *text, long width);

/* Of a name of the set, as name_ranks.h describes them. Borrowed. */
const char *short_names_ranks(ShortNames *names, const char *name);
