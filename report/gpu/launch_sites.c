#include "report/gpu/launch_sites.h"

#include "base/portions.h"
#include "base/word_table.h"

StackLaunches *launches_of_stack(GHashTable *launches, ProfileId stack)
{
    return word_table_intern(launches, &(StackLaunches){.stack = stack}, sizeof(StackLaunches), NULL);
}

GHashTable *launches_by_stack(const Profile *profile)
{
    GHashTable *stacks = word_table_create(1);
    PROFILE_FOR_EACH (OperationTotalRow, total, profile, TABLE_OPERATION_TOTAL)
        launches_of_stack(stacks, total->stack)->operations += total->count;
    PROFILE_FOR_EACH (LaunchTotalRow, row, profile, TABLE_LAUNCH_TOTAL) {
        StackLaunches *calls = launches_of_stack(stacks, row->stack);
        *calls = (StackLaunches){row->stack,  calls->operations, true, row->count, MIN(row->waited, row->count),
                                 row->idle_ns};
    }
    return stacks;
}

/* Takes from `left` the share of `operations` in `all_operations`. */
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
        StackLaunches *left = launches_of_stack(stacks, total->stack);
        if (!left->is_counted)
            continue;
        LaunchSite key = {source_location(profile, table, own_code_find(finder, total->stack).location),
                          .task = function_table_task(table, profile_task(profile, total->task))};
        if (!key.at.function)
            key.at.function = function_table_label(table, LABEL_UNKNOWN_CALLER);
        LaunchSite *site = word_table_intern(index, &key, sizeof key, sites);
        site->launches += take_share(&left->launches, total->count, left->operations);
        site->waited += take_share(&left->waited, total->count, left->operations);
        site->idle_ns += take_share(&left->idle_ns, total->count, left->operations);
        left->operations -= total->count;
    }
}
