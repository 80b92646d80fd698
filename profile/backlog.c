#include "profile/backlog.h"

#include "profile/schema.h"

struct Backlog {
    Profile *rows;
    size_t limit_bytes, condensed_bytes;
    ProfileId handed_on[TABLE_COUNT];
};

Backlog *backlog_create(size_t limit_bytes)
{
    Backlog *backlog = g_new0(Backlog, 1);
    backlog->rows = profile_create();
    backlog->limit_bytes = limit_bytes;
    return backlog;
}

void backlog_destroy(Backlog *backlog)
{
    if (!backlog)
        return;
    profile_destroy(backlog->rows);
    g_free(backlog);
}

static size_t count_bytes(const Profile *rows)
{
    size_t bytes = 0;
    for (int table = 0; table < TABLE_COUNT; table++)
        bytes += profile_count(rows, table) * SCHEMA[table].row_size;
    return bytes;
}

/* Phases serve only to place samples in time, so they are of no use once the samples are joined. */
static bool is_dispensable(ProfileTable table)
{
    return table == TABLE_PHASE || SCHEMA[table].life == ROWS_TIMELINE;
}

/* Nothing refers to these rows, so their ids are free to change. */
static bool is_over_time(ProfileTable table)
{
    return table == TABLE_SAMPLE || is_dispensable(table);
}

static void renumber(Backlog *backlog, ProfileTable table, ProfileId first)
{
    for (ProfileId position = first; position <= profile_count(backlog->rows, table); position++)
        *(ProfileId *)profile_row(backlog->rows, table, position) = backlog->handed_on[table] + position;
}

static guint sample_hash(gconstpointer key)
{
    const SampleRow *sample = key;
    return number_key_hash(PAIR_KEY(sample->thread, sample->stack));
}

static gboolean samples_alike(gconstpointer a, gconstpointer b)
{
    const SampleRow *left = a, *right = b;
    return left->thread == right->thread && left->stack == right->stack && left->flags == right->flags &&
           left->metric == right->metric;
}

/* Leaves one of each set of equal rows: samples' values add up, and of other rows the latest version stands. */
static void merge_rows(Profile *rows, ProfileTable table)
{
    bool samples = table == TABLE_SAMPLE;
    g_autoptr(GHashTable) kept =
        samples ? g_hash_table_new(sample_hash, samples_alike) : g_hash_table_new(g_int_hash, g_int_equal);
    for (ProfileId position = 1; position <= profile_count(rows, table); position++) {
        const void *row = profile_row(rows, table, position);
        void *earlier = g_hash_table_lookup(kept, row);
        if (earlier && samples) {
            ((SampleRow *)earlier)->value += ((const SampleRow *)row)->value;
            continue;
        }
        void *place = earlier ? earlier : profile_row(rows, table, g_hash_table_size(kept) + 1);
        g_hash_table_add(kept, memmove(place, row, SCHEMA[table].row_size));
    }
    g_array_set_size(rows->tables[table], g_hash_table_size(kept));
}

static bool is_too_large(const Backlog *backlog)
{
    return count_bytes(backlog->rows) > backlog->condensed_bytes + backlog->limit_bytes;
}

static void condense(Backlog *backlog)
{
    for (int table = 0; table < TABLE_COUNT; table++) {
        if (is_dispensable(table))
            g_array_set_size(backlog->rows->tables[table], 0);
        else if (SCHEMA[table].life == ROWS_EDITABLE || table == TABLE_SAMPLE)
            merge_rows(backlog->rows, table);
    }
    renumber(backlog, TABLE_SAMPLE, 1);
    backlog->condensed_bytes = count_bytes(backlog->rows);
}

bool backlog_add(Backlog *backlog, const Profile *batch)
{
    bool too_large = is_too_large(backlog);
    if (too_large)
        condense(backlog);
    for (int table = 0; table < TABLE_COUNT; table++) {
        ProfileId first = profile_count(backlog->rows, table) + 1;
        g_array_append_vals(backlog->rows->tables[table], batch->tables[table]->data, profile_count(batch, table));
        if (is_over_time(table))
            renumber(backlog, table, first);
    }
    return too_large;
}

Profile *backlog_rows(const Backlog *backlog)
{
    return backlog->rows;
}

Profile *backlog_take(Backlog *backlog)
{
    Profile *rows = backlog->rows;
    for (int table = 0; table < TABLE_COUNT; table++)
        if (is_over_time(table))
            backlog->handed_on[table] += profile_count(rows, table);
    backlog->rows = profile_create();
    backlog->condensed_bytes = 0;
    return rows;
}

void backlog_complete(const Backlog *backlog, Profile *profile)
{
    for (int table = 0; table < TABLE_COUNT; table++) {
        ProfileId count = SCHEMA[table].life == ROWS_TIMELINE ? 0 : profile_count(backlog->rows, table);
        for (ProfileId position = 1; position <= count; position++) {
            const ProfileId *row = profile_row(backlog->rows, table, position);
            g_array_set_size(profile->tables[table], MAX(*row, profile_count(profile, table)));
            memcpy(profile_row(profile, table, *row), row, SCHEMA[table].row_size);
        }
    }
}
