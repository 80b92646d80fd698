#include "base/text/name_ranks.h"

#include <stdbool.h>

#include "base/text/name_parts.h"

/* A mark is a part at which a name differs from another name that has all the same lighter parts. Any two names thus
 * differ in their marks. */
typedef enum {
    STAGE_START, /* Any tag, and the first word of the own name. */
    STAGE_OWN_MARK,
    STAGE_OWN,
    STAGE_MARK,
    STAGE_CALL,
    STAGE_MARKED_IDENTIFIER,
    STAGE_OUTSIDE_BRACKETS,
    STAGE_AROUND_MARK, /* The identifier whose brackets hold a mark. */
    STAGE_REST,
    STAGES
} Stage;

typedef struct {
    const char *name;
    NameParts split;
    const NamePart **order; /* Lightest first. */
    bool *is_mark;          /* By position in `order`. */
} Entry;

static int compare_numbers(size_t left, size_t right)
{
    return (left > right) - (left < right);
}

/* A name has its parameters only if it is overloaded, which is no difference to be content with. */
static bool is_of_call(const NamePart *part)
{
    return part->weight == WEIGHT_CALL && *part->text != '<';
}

/* Of scopes, the innermost comes first. */
static int compare_importance(const void *a, const void *b)
{
    const NamePart *left = *(const NamePart *const *)a, *right = *(const NamePart *const *)b;
    if (is_of_call(left) != is_of_call(right))
        return is_of_call(left) ? 1 : -1;
    if (left->weight != right->weight)
        return compare_numbers(left->weight, right->weight);
    if (left->weight == WEIGHT_SCOPE && left->first_word != right->first_word)
        return compare_numbers(right->first_word, left->first_word);
    return (left > right) - (left < right);
}

static const NamePart *parts_of(const Entry *entry)
{
    return &g_array_index(entry->split.parts, NamePart, 0);
}

static Entry entry_create(const char *name)
{
    Entry entry = {.name = name, .split = name_parts_split(name)};
    guint count = entry.split.parts->len;
    entry.order = g_new(const NamePart *, count);
    entry.is_mark = g_new0(bool, count);
    for (guint i = 0; i < count; i++)
        entry.order[i] = parts_of(&entry) + i;
    qsort(entry.order, count, sizeof *entry.order, compare_importance);
    return entry;
}

static void entry_clear(Entry *entry)
{
    name_parts_clear(&entry->split);
    g_free(entry->order);
    g_free(entry->is_mark);
}

static int compare_parts(const NamePart *left, const NamePart *right)
{
    if (left->weight != right->weight)
        return compare_numbers(left->weight, right->weight);
    return left->length != right->length ? compare_numbers(left->length, right->length)
                                         : memcmp(left->text, right->text, left->length);
}

static guint parts_in_common(const Entry *left, const Entry *right)
{
    guint same = 0, count = MIN(left->split.parts->len, right->split.parts->len);
    while (same < count && compare_parts(left->order[same], right->order[same]) == 0)
        same++;
    return same;
}

static int compare_entries(const void *a, const void *b)
{
    const Entry *left = a, *right = b;
    guint same = parts_in_common(left, right), left_count = left->split.parts->len;
    if (same == left_count || same == right->split.parts->len)
        return compare_numbers(left_count, right->split.parts->len);
    return compare_parts(left->order[same], right->order[same]);
}

/* Marks where sorted entries differ from those before them, or for a `step` of -1 from those after. An entry differs
 * from its neighbour at one part, and from the others wherever the neighbour does before that part. */
static void mark_differences(Entry *entry, guint count, int step)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(guint));
    for (; count > 1; count--) {
        guint same = parts_in_common(entry, entry + step);
        entry += step;
        while (places->len && g_array_index(places, guint, places->len - 1) >= same)
            g_array_set_size(places, places->len - 1);
        g_array_append_val(places, same);
        for (guint i = 0; i < places->len; i++)
            if (g_array_index(places, guint, i) < entry->split.parts->len)
                entry->is_mark[g_array_index(places, guint, i)] = true;
    }
}

static void advance(Stage *of_identifier, const NamePart *part, Stage stage)
{
    of_identifier[part->first_word] = MIN(of_identifier[part->first_word], stage);
}

/* The stage of each part, by position in `order`. */
static Stage *stages_of(const Entry *entry)
{
    const NamePart *parts = parts_of(entry);
    guint count = entry->split.parts->len;
    g_autofree Stage *of_identifier = g_new(Stage, count);
    for (guint i = 0; i < count; i++)
        of_identifier[i] = parts[i].weight < WEIGHTS_PER_DEPTH ? STAGE_OUTSIDE_BRACKETS : STAGE_REST;
    for (guint i = 0; i < count; i++) {
        const NamePart *part = entry->order[i];
        if (!entry->is_mark[i])
            continue;
        advance(of_identifier, part, STAGE_MARKED_IDENTIFIER);
        if (part->parent == NO_PART)
            continue;
        advance(of_identifier, &parts[part->parent], STAGE_AROUND_MARK);
        /* An argument means nothing without the class that it belongs to. */
        while (part->parent != NO_PART)
            part = &parts[part->parent];
        advance(of_identifier, part, STAGE_MARK);
    }
    Stage *stages = g_new(Stage, count);
    for (guint i = 0; i < count; i++) {
        const NamePart *part = entry->order[i];
        if (i <= (entry->split.tag_length > 0))
            stages[i] = STAGE_START;
        else if (part->weight == WEIGHT_OWN)
            stages[i] = entry->is_mark[i] ? STAGE_OWN_MARK : STAGE_OWN;
        else if (part->weight == WEIGHT_CALL)
            stages[i] = STAGE_CALL;
        else if (entry->is_mark[i])
            stages[i] = STAGE_MARK;
        else if (part == &parts[part->first_word])
            stages[i] = of_identifier[part->first_word];
        else
            stages[i] = MAX(of_identifier[part->first_word], STAGE_MARKED_IDENTIFIER);
    }
    return stages;
}

/* By position in the name's parts. */
static guint *ranks_of_parts(const Entry *entry)
{
    guint count = entry->split.parts->len, *ranks = g_new0(guint, count), rank = 0;
    g_autofree Stage *stages = stages_of(entry);
    for (Stage stage = STAGE_START + 1; stage < STAGES; stage++) {
        for (guint i = 0; i < count; i++) {
            if (stages[i] != stage)
                continue;
            rank = MIN(rank + 1, RANK_LAST);
            ranks[entry->order[i] - parts_of(entry)] = rank;
        }
    }
    return ranks;
}

/* A comma waits for its brackets. Without them it would seem to divide the arguments of an outer name. */
static guint rank_of_span(const Entry *entry, const guint *ranks, const NameSpan *span)
{
    if (span->neighbour == NO_PART)
        return ranks[span->part];
    return MAX(MIN(ranks[span->part], ranks[span->neighbour]), ranks[parts_of(entry)[span->part].parent]);
}

static void append_run(GString *runs, long characters, guint rank)
{
    if (runs->len && runs->str[runs->len - 1] == (char)(RANK_DIGIT + rank)) {
        characters += runs->str[runs->len - 2] - RANK_DIGIT;
        g_string_truncate(runs, runs->len - 2);
    }
    for (; characters > 0; characters -= RANK_LAST)
        g_string_append_c(g_string_append_c(runs, RANK_DIGIT + MIN(characters, RANK_LAST)), RANK_DIGIT + rank);
}

static char *runs_of(const Entry *entry)
{
    g_autofree guint *ranks = ranks_of_parts(entry);
    GString *runs = g_string_new(NULL);
    const char *text = entry->name;
    for (guint i = 0; i < entry->split.spans->len; i++) {
        const NameSpan *span = &g_array_index(entry->split.spans, NameSpan, i);
        append_run(runs, g_utf8_strlen(text, span->length), rank_of_span(entry, ranks, span));
        text += span->length;
    }
    return g_string_free(runs, FALSE);
}

char *name_ranks_key(const char *name)
{
    g_auto(NameParts) split = name_parts_split(name);
    const NamePart *own = &g_array_index(split.parts, NamePart, split.tag_length > 0);
    while (own->weight != WEIGHT_OWN)
        own++;
    return g_strndup(own->text, own->length);
}

void name_ranks_add(const GPtrArray *names, GHashTable *ranks)
{
    g_autofree Entry *entries = g_new(Entry, names->len);
    for (guint i = 0; i < names->len; i++)
        entries[i] = entry_create(names->pdata[i]);
    qsort(entries, names->len, sizeof *entries, compare_entries);
    mark_differences(entries, names->len, 1);
    mark_differences(entries + names->len - 1, names->len, -1);
    for (Entry *entry = entries; entry < entries + names->len; entry++) {
        g_hash_table_insert(ranks, (gpointer)entry->name, runs_of(entry));
        entry_clear(entry);
    }
}
