#include "report/launch_sites.h"

#include "report/portions.h"
#include "report/wall_time.h"

/* A stack's calls are dealt out to its tasks by their operations. */
typedef struct {
    Portions launches, waited, idle_ns;
} StackCalls;

CodePlace code_place(const Profile *profile, FunctionTable *table, const LocationRow *location, const char *otherwise)
{
    if (!location)
        return (CodePlace){function_table_label(table, otherwise), NULL, 0};
    const SourceRow *source =
        location->source && location->line ? profile_row(profile, TABLE_SOURCE, location->source) : NULL;
    return (CodePlace){function_table_host(table, profile, location->function),
                       source ? function_table_text(table, source->path) : NULL, source ? location->line : 0};
}

static guint site_hash(gconstpointer key)
{
    const LaunchSite *site = key;
    return number_key_hash(NUMBER_KEY((uintptr_t)site->caller * 31 + (uintptr_t)site->task * 17 +
                                      (uintptr_t)site->file + ((uint64_t)site->line << 32)));
}

static gboolean sites_equal(gconstpointer a, gconstpointer b)
{
    const LaunchSite *left = a, *right = b;
    return left->caller == right->caller && left->task == right->task && left->file == right->file &&
           left->line == right->line;
}

GHashTable *launch_sites_index_create(void)
{
    return g_hash_table_new(site_hash, sites_equal);
}

static GHashTable *calls_by_stack(const Profile *profile)
{
    GHashTable *stacks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    PROFILE_FOR_EACH (LaunchTotalRow, row, profile, TABLE_LAUNCH_TOTAL) {
        StackCalls calls = {{row->count, 0}, {MIN(row->waited, row->count), 0}, {row->idle_ns, 0}};
        g_hash_table_insert(stacks, NUMBER_KEY(row->stack), g_memdup2(&calls, sizeof calls));
    }
    PROFILE_FOR_EACH (OperationTotalRow, total, profile, TABLE_OPERATION_TOTAL) {
        StackCalls *calls = g_hash_table_lookup(stacks, NUMBER_KEY(total->stack));
        if (calls)
            calls->launches.weight = calls->waited.weight = calls->idle_ns.weight += total->count;
    }
    return stacks;
}

void launch_sites_add(GPtrArray *sites, GHashTable *index, const Profile *profile, FunctionTable *table,
                      OwnCodeFinder *finder)
{
    g_autoptr(GHashTable) stacks = calls_by_stack(profile);
    PROFILE_FOR_EACH (OperationTotalRow, total, profile, TABLE_OPERATION_TOTAL) {
        StackCalls *calls = g_hash_table_lookup(stacks, NUMBER_KEY(total->stack));
        if (!calls)
            continue;
        CodePlace place = code_place(profile, table, own_code_find(finder, total->stack).location, "<unknown caller>");
        LaunchSite key = {place.function, function_table_task(table, profile_row(profile, TABLE_TASK, total->task)),
                          place.file, place.line, .operations = 0};
        LaunchSite *site = g_hash_table_lookup(index, &key);
        if (!site) {
            g_ptr_array_add(sites, site = g_memdup2(&key, sizeof key));
            g_hash_table_add(index, site);
        }
        site->operations += total->count;
        site->gpu_ns += total->total_ns;
        site->launches += portions_take(&calls->launches, total->count);
        site->waited += portions_take(&calls->waited, total->count);
        site->idle_ns += portions_take(&calls->idle_ns, total->count);
    }
}
