#include "sampler/counting/count_target.h"

#include <errno.h>

#include "sampler/perf/open.h"
#include "symbolizer/address_map.h"

CountTarget count_target_create(const char *name)
{
    return (CountTarget){.name = name,
                         .entries = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)function_entries_destroy)};
}

void count_target_clear(CountTarget *target)
{
    g_hash_table_unref(target->entries);
}

const FunctionEntries *count_target_entries(CountTarget *target, const Binary *binary)
{
    FunctionEntries *found = g_hash_table_lookup(target->entries, binary);
    if (!found) {
        g_hash_table_insert(target->entries, (gpointer)binary, found = function_entries_find(binary, target->name));
        target->is_found |= found->entries->len || found->is_unresolved || found->is_partly_inlined;
        target->is_unresolved |= found->is_unresolved;
        target->is_partly_inlined |= found->is_partly_inlined;
    }
    return found;
}

static bool is_imported(CountTarget *target, const GArray *mappings, const char *version)
{
    for (guint i = 0; version && i < mappings->len; i++) {
        GPtrArray *versions =
            count_target_entries(target, g_array_index(mappings, Mapping, i).binary)->imported_versions;
        if (g_ptr_array_find_with_equal_func(versions, version, g_str_equal, NULL))
            return true;
    }
    return false;
}

bool count_target_is_called_at(CountTarget *target, const GArray *mappings, const FunctionEntries *found,
                               const FunctionEntry *entry)
{
    if (!entry->version || is_imported(target, mappings, entry->version))
        return true;
    for (guint i = 0; i < found->entries->len && !entry->is_old_version; i++) {
        const FunctionEntry *other = &g_array_index(found->entries, FunctionEntry, i);
        if (other->is_old_version && is_imported(target, mappings, other->version))
            return false;
    }
    return !entry->is_old_version;
}

char *count_target_explain_refusal(int reason)
{
    if (reason == ENOSPC)
        return g_strdup("the hardware breakpoints ran out. There are 4, and each overload or clone takes one: count "
                        "the rest in another run, or build with -pg");
    if (reason == EAGAIN)
        return g_strdup("the program kept starting threads while the breakpoint was being set");
    if (reason == EINVAL)
        return g_strdup("that needs Linux 5.13 or later; build with -pg instead");
    if (reason == ENOENT || reason == EOPNOTSUPP || reason == ENODEV)
        return g_strdup("this machine has no hardware breakpoints; build with -pg instead");
    g_autoptr(GError) refusal = NULL;
    perf_explain_refusal(&refusal, reason);
    return g_strconcat(refusal->message, ", or build with -pg", NULL);
}

char *count_target_problem(const CountTarget *target)
{
    if (target->refusal)
        return count_target_explain_refusal(target->refusal);
    if (target->is_unresolved)
        return g_strdup("its code is chosen when the program starts, and gpprof cannot tell which. Name the chosen "
                        "function, as the profile does");
    if (target->has_missed_calls)
        return g_strdup("it is also in a process that could not be given breakpoints, being static or having lost "
                        "LD_AUDIT");
    if (target->is_found && !target->has_breakpoint)
        return g_strdup(target->is_partly_inlined ? "its start is inlined in its callers; make it noinline"
                                                  : "the program uses no version of it");
    return NULL;
}
