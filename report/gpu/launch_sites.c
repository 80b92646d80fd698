#include "report/gpu/launch_sites.h"

#include "base/portions.h"

CodePlace code_place(const Profile *profile, FunctionTable *table, const LocationRow *location, LabelKind otherwise)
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

GHashTable *launches_by_stack(const Profile *profile)
{
    GHashTable *stacks = g_hash_table_new_full(number_key_hash, NULL, NULL, g_free);
    PROFILE_FOR_EACH (OperationTotalRow, total, profile, TABLE_OPERATION_TOTAL) {
        StackLaunches *calls = g_hash_table_lookup(stacks, NUMBER_KEY(total->stack));
        if (!calls)
            g_hash_table_insert(stacks, NUMBER_KEY(total->stack), calls = g_new0(StackLaunches, 1));
        calls->operations += total->count;
    }
    PROFILE_FOR_EACH (LaunchTotalRow, row, profile, TABLE_LAUNCH_TOTAL) {
        StackLaunches *calls = g_hash_table_lookup(stacks, NUMBER_KEY(row->stack));
        if (calls)
            *calls = (StackLaunches){calls->operations, true, row->count, MIN(row->waited, row->count), row->idle_ns};
    }
    return stacks;
}

/* Takes the part of what is `left` that belongs to `operations` of all that are. */
static uint64_t take_share(uint64_t *left, uint64_t operations, uint64_t all_operations)
{
    uint64_t share = portions_take(&(Portions){*left, all_operations}, operations);
    *left -= share;
    return share;
}

void launch_sites_add(GPtrArray *sites, GHashTable *index, const Profile *profile, FunctionTable *table,
                      OwnCodeFinder *finder)
{
    g_autoptr(GHashTable) stacks = launches_by_stack(profile);
    PROFILE_FOR_EACH (OperationTotalRow, total, profile, TABLE_OPERATION_TOTAL) {
        StackLaunches *left = g_hash_table_lookup(stacks, NUMBER_KEY(total->stack));
        if (!left->is_counted)
            continue;
        CodePlace place =
            code_place(profile, table, own_code_find(finder, total->stack).location, LABEL_UNKNOWN_CALLER);
        LaunchSite key = {place.function, function_table_task(table, profile_row(profile, TABLE_TASK, total->task)),
                          place.file, place.line, .operations = 0};
        LaunchSite *site = g_hash_table_lookup(index, &key);
        if (!site) {
            g_ptr_array_add(sites, site = g_memdup2(&key, sizeof key));
            g_hash_table_add(index, site);
        }
        site->operations += total->count;
        site->gpu_ns += total->total_ns;
        site->launches += take_share(&left->launches, total->count, left->operations);
        site->waited += take_share(&left->waited, total->count, left->operations);
        site->idle_ns += take_share(&left->idle_ns, total->count, left->operations);
        left->operations -= total->count;
    }
}
