#include "profile/profile.h"

#include "base/key_sort.h"
#include "profile/schema.h"

Profile *profile_create(void)
{
    Profile *profile = g_new0(Profile, 1);
    for (int table = 0; table < TABLE_COUNT; table++)
        profile->tables[table] = g_array_new(FALSE, TRUE, SCHEMA[table].row_size);
    profile->strings = g_string_chunk_new(4096);
    return profile;
}

void profile_destroy(Profile *profile)
{
    if (!profile)
        return;
    for (int table = 0; table < TABLE_COUNT; table++)
        g_array_unref(profile->tables[table]);
    g_string_chunk_free(profile->strings);
    g_free(profile);
}

void *profile_row(const Profile *profile, ProfileTable table, ProfileId position)
{
    g_assert(position >= 1 && position <= profile_count(profile, table));
    return profile->tables[table]->data + (position - 1) * SCHEMA[table].row_size;
}

static uint64_t time_of_sample(const void *sample, G_GNUC_UNUSED const void *unused)
{
    return (*(const SampleRow *const *)sample)->time_ns;
}

void sort_samples_by_time(GPtrArray *samples)
{
    key_sort_pointers(samples, time_of_sample, NULL);
}
