#include "base/text/near_names.h"

#include <stdbool.h>

#include "base/text/display_text.h"

enum { SUGGESTIONS = 4, COMPARED_BYTES = 200, SHOWN_WIDTH = 60, CLEARLY_WORSE = 2 };

typedef struct {
    const char *name;
    unsigned distance;
} Candidate;

static bool same_letter(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* The fewest edits and swaps that turn `wanted` into some part of `name`, since people leave out namespaces. */
static unsigned distance_to_part(const char *wanted, const char *name)
{
    unsigned length = strnlen(wanted, COMPARED_BYTES), least = length, columns[3][COMPARED_BYTES + 1];
    for (unsigned i = 0; i <= length; i++)
        columns[0][i] = i;
    for (unsigned j = 1; j <= COMPARED_BYTES && name[j - 1]; j++) {
        unsigned *now = columns[j % 3], *last = columns[(j + 2) % 3], *before_last = columns[(j + 1) % 3];
        now[0] = 0;
        for (unsigned i = 1; i <= length; i++) {
            now[i] = MIN(last[i - 1] + !same_letter(wanted[i - 1], name[j - 1]), MIN(last[i], now[i - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(wanted[i - 1], name[j - 2]) && same_letter(wanted[i - 2], name[j - 1]))
                now[i] = MIN(now[i], before_last[i - 2] + 1);
        }
        least = MIN(least, now[length]);
    }
    return least;
}

static int compare_candidates(gconstpointer a, gconstpointer b)
{
    const Candidate *left = a, *right = b;
    if (left->distance != right->distance)
        return left->distance < right->distance ? -1 : 1;
    size_t left_length = strlen(left->name), right_length = strlen(right->name);
    if (left_length != right_length)
        return left_length < right_length ? -1 : 1;
    return strcmp(left->name, right->name);
}

char *near_names(const char *wanted, GHashTable *names)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, names);
    for (gpointer name; g_hash_table_iter_next(&iterator, &name, NULL);)
        g_array_append_vals(candidates, &(Candidate){name, distance_to_part(wanted, name)}, 1);
    if (candidates->len == 0)
        return NULL;

    g_array_sort(candidates, compare_candidates);
    const Candidate *best = &g_array_index(candidates, Candidate, 0);
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < MIN(candidates->len, SUGGESTIONS) && best[i].distance < best->distance + CLEARLY_WORSE; i++) {
        g_autofree char *cut = display_text_cut(best[i].name, SHOWN_WIDTH);
        g_string_append_printf(list, "%s%s", i ? ", " : "", cut);
    }
    return g_string_free(list, FALSE);
}
