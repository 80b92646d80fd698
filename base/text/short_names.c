#include "base/text/short_names.h"

#include <stdbool.h>

#include "base/pointer_array.h"
#include "base/text/display_text.h"
#include "base/text/name_ranks.h"
#include "base/text/text_hash.h"

#define GAP "..."

enum { NARROWEST = 20 };

struct ShortNames {
    GPtrArray *added;
    /* NULL until a name is shortened: */
    GHashTable *groups;  /* Key -> the names that are ranked together. */
    GHashTable *ranks;   /* Each name -> its ranks, or NULL until its group is ranked. */
    GHashTable *given;   /* Result -> the text that it stands for. */
    GHashTable *numbers; /* A text whose result was taken -> its number. */
    unsigned last_number;
};

ShortNames *short_names_create(void)
{
    ShortNames *names = g_new0(ShortNames, 1);
    names->added = g_ptr_array_new();
    return names;
}

void short_names_destroy(ShortNames *names)
{
    g_ptr_array_unref(names->added);
    g_clear_pointer(&names->groups, g_hash_table_unref);
    g_clear_pointer(&names->ranks, g_hash_table_unref);
    g_clear_pointer(&names->given, g_hash_table_unref);
    g_clear_pointer(&names->numbers, g_hash_table_unref);
    g_free(names);
}

void short_names_add(ShortNames *names, const char *name)
{
    g_ptr_array_add(names->added, (gpointer)name);
}

static void make_groups(ShortNames *names)
{
    if (names->groups)
        return;
    names->groups = g_hash_table_new_full(text_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    names->ranks = g_hash_table_new_full(text_hash, g_str_equal, NULL, g_free);
    names->given = g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free);
    names->numbers = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    names->last_number = 1;
    ARRAY_FOR_EACH (char, name, names->added) {
        if (!g_hash_table_insert(names->ranks, name, NULL))
            continue;
        g_autofree char *key = name_ranks_key(name);
        GPtrArray *group = g_hash_table_lookup(names->groups, key);
        if (!group)
            g_hash_table_insert(names->groups, g_steal_pointer(&key), group = g_ptr_array_sized_new(1));
        g_ptr_array_add(group, name);
    }
}

const char *short_names_ranks(ShortNames *names, const char *name)
{
    make_groups(names);
    if (!g_hash_table_lookup(names->ranks, name)) {
        g_autofree char *key = name_ranks_key(name);
        name_ranks_add(g_hash_table_lookup(names->groups, key), names->ranks);
    }
    return g_hash_table_lookup(names->ranks, name);
}

/* The characters up to that rank. A stretch of others becomes `gap`, unless it is no longer than that. */
static char *down_to_rank(const char *name, const char *runs, int rank, const char *gap)
{
    GString *kept = g_string_new(NULL);
    while (*runs) {
        bool is_kept = runs[1] - RANK_DIGIT <= rank;
        size_t characters = 0;
        for (; *runs && (runs[1] - RANK_DIGIT <= rank) == is_kept; runs += 2)
            characters += runs[0] - RANK_DIGIT;
        const char *end = g_utf8_offset_to_pointer(name, (long)characters);
        if (is_kept || characters <= strlen(gap))
            g_string_append_len(kept, name, end - name);
        else
            g_string_append(kept, gap);
        name = end;
    }
    return g_string_free(kept, FALSE);
}

/* report/html/page/short_names.js does the same for the page. */
static char *shorten_name(const char *name, const char *runs, long width)
{
    int highest = 0;
    for (const char *run = runs; *run; run += 2)
        highest = MAX(highest, run[1] - RANK_DIGIT);
    for (int rank = highest - 1; rank >= 0; rank--) {
        g_autofree char *kept = down_to_rank(name, runs, rank, GAP);
        if (g_utf8_strlen(kept, -1) <= width)
            return g_steal_pointer(&kept);
    }
    g_autofree char *least = down_to_rank(name, runs, 0, "");
    g_autofree char *start = g_utf8_substring(least, 0, MIN(g_utf8_strlen(least, -1), width - (long)strlen(GAP)));
    return g_strconcat(start, GAP, NULL);
}

/* The longest name of the set that begins at `start` and ends with a word, at most `after` bytes before the text does.
 * The caller frees it. */
static char *name_at(const ShortNames *names, const char *start, long after)
{
    g_autofree char *name = g_strdup(start);
    for (long length = (long)strlen(name); length > 0 && after >= 0; length--, after--) {
        if (!strchr(" ,", name[length]))
            continue;
        name[length] = '\0';
        if (g_hash_table_contains(names->ranks, name))
            return g_steal_pointer(&name);
    }
    return NULL;
}

static char *shorten_text(ShortNames *names, const char *text, long width)
{
    long spare = MAX(width - NARROWEST, 0);
    for (long before = 0; before <= spare; before++) {
        g_autofree char *name =
            !before || text[before - 1] == ' ' ? name_at(names, text + before, spare - before) : NULL;
        if (!name)
            continue;
        const char *rest = text + before + strlen(name);
        g_autofree char *kept = shorten_name(name, short_names_ranks(names, name), width - before - (long)strlen(rest));
        return g_strdup_printf("%.*s%s%s", (int)before, text, kept, rest);
    }
    return display_text_cut(text, width);
}

char *short_names_fit(ShortNames *names, const char *text, long width)
{
    width = MAX(width, NARROWEST);
    if (g_utf8_strlen(text, -1) <= width)
        return g_strdup(text);
    make_groups(names);
    for (unsigned number = 0;;) {
        g_autofree char *mark = number ? g_strdup_printf(" #%u", number) : g_strdup("");
        g_autofree char *kept = shorten_text(names, text, width - (long)strlen(mark));
        g_autofree char *result = g_strconcat(kept, mark, NULL);
        const char *meaning = g_hash_table_lookup(names->given, result);
        if (meaning ? g_str_equal(meaning, text) : !g_hash_table_contains(names->ranks, result)) {
            g_hash_table_insert(names->given, g_strdup(result), g_strdup(text));
            return g_steal_pointer(&result);
        }
        unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(names->numbers, text));
        number = known > number ? known : ++names->last_number;
        g_hash_table_insert(names->numbers, g_strdup(text), GUINT_TO_POINTER(number));
    }
}
