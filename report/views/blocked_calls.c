#include "report/views/blocked_calls.h"

#include "base/key_sort.h"
#include "base/number_table.h"
#include "base/text/text_hash.h"
#include "base/word_table.h"

/* The toolchain's functions and <MPI wait> are passed over as callers: that libc's `read` blocks in read says nothing.
 */
static bool is_toolchains(const Function *function)
{
    return function->label.kind == LABEL_MPI_WAIT || (!function->has_lines && lock_kind_of_function(function->name)) ||
           function_owner(function, function->file) == OWNER_TOOLCHAIN;
}

typedef struct {
    SystemCallTime time;
    GHashTable *callers; /* Function -> its time */
} Entry;

typedef struct {
    Pool *pool;
    GPtrArray *entries;
    GHashTable *by_name;
    GHashTable *locks, *waiters; /* By label, and by label and function. */
    const Function **callers; /* By the id of a node of the toolchain's, once needed: the function that it works for. */
} Listing;

static const Function *program_function(const Listing *listing, const CallNode *leaf)
{
    const CallNode *end = leaf->parent;
    while (!listing->callers[end->id] && end->function && end->parent->function && is_toolchains(end->function))
        end = end->parent;
    const Function *caller = listing->callers[end->id] ? listing->callers[end->id] : end->function;
    for (const CallNode *node = leaf->parent; node != end; node = node->parent)
        listing->callers[node->id] = caller;
    return caller;
}

static Entry *entry_of(const Listing *listing, const char *call)
{
    Entry *entry = g_hash_table_lookup(listing->by_name, call ? call : "");
    if (entry)
        return entry;
    entry = POOL_NEW(listing->pool, Entry, 1);
    *entry = (Entry){{.call = call, .locks = pool_pointers(listing->pool)}, pool_number_table(listing->pool)};
    g_ptr_array_add(listing->entries, entry);
    g_hash_table_insert(listing->by_name, (gpointer)(call ? call : ""), entry);
    return entry;
}

static void charge_caller(Entry *entry, const Function *caller, uint64_t ns)
{
    SystemCallTime *time = &entry->time;
    ns = caller ? number_table_add(entry->callers, caller, ns) : 0;
    if (ns > time->caller_ns || (ns && ns == time->caller_ns && caller->index < time->caller->index)) {
        time->caller = caller;
        time->caller_ns = ns;
    }
}

static void charge_lock(const Listing *listing, Entry *entry, const Function *label, const Function *caller,
                        uint64_t ns)
{
    LockTime *time = g_hash_table_lookup(listing->locks, label);
    if (!time) {
        time = POOL_NEW(listing->pool, LockTime, 1);
        *time = (LockTime){lock_of_label(label->label), 0, pool_pointers(listing->pool)};
        g_hash_table_insert(listing->locks, (gpointer)label, time);
        g_ptr_array_add(entry->time.locks, time);
    }
    time->ns += ns;
    if (!caller)
        return;
    struct Known {
        const Function *label;
        Waiter waiter;
    } *known = word_table_intern(listing->waiters, &(struct Known){label, {caller, 0}}, sizeof *known, NULL);
    if (!known->waiter.ns)
        g_ptr_array_add(time->waiters, &known->waiter);
    known->waiter.ns += ns;
}

static int compare_times(gconstpointer a, gconstpointer b)
{
    const SystemCallTime *left = *(SystemCallTime *const *)a, *right = *(SystemCallTime *const *)b;
    uint64_t left_ns = left->blocked_ns + left->cpu_ns, right_ns = right->blocked_ns + right->cpu_ns;
    return left_ns != right_ns ? (left_ns > right_ns ? -1 : 1) : g_strcmp0(left->call, right->call);
}

GPtrArray *system_calls_list(Pool *pool, const CallTree *tree, guint time, bool with_cpu_time)
{
    g_autofree const Function **callers = g_new0(const Function *, tree ? call_tree_size(tree) : 0);
    Listing listing = {pool,
                       pool_pointers(pool),
                       pool_text_table(pool),
                       pool_number_table(pool),
                       pool_table(pool, word_table_create(2)),
                       callers};
    for (const CallNode *node = NULL; tree && (node = call_tree_next(tree, node));) {
        Label label = node->function->label;
        bool blocked = label.kind == LABEL_BLOCKED, in_kernel = label.kind == LABEL_SYSTEM_CALL;
        bool on_lock = lock_of_label(label).kind != LOCK_NONE;
        const char *call = on_lock ? FUTEX_CALL : blocked || in_kernel ? label.argument : node->location->system_call;
        uint64_t ns = blocked || ((call || in_kernel) && with_cpu_time) ? call_tree_self(tree, node, time) : 0;
        if (!ns)
            continue;
        Entry *entry = entry_of(&listing, g_strcmp0(call, UNKNOWN_SYSTEM_CALL) == 0 ? NULL : call);
        *(blocked ? &entry->time.blocked_ns : &entry->time.cpu_ns) += ns;
        const Function *caller = program_function(&listing, in_kernel && node->parent->function ? node->parent : node);
        charge_caller(entry, caller, ns);
        if (on_lock)
            charge_lock(&listing, entry, node->function, caller, ns);
    }
    ARRAY_FOR_EACH (Entry, entry, listing.entries) {
        SORT_LARGEST_FIRST(entry->time.locks, LockTime, ns);
        ARRAY_FOR_EACH (LockTime, lock, entry->time.locks)
            SORT_LARGEST_FIRST(lock->waiters, Waiter, ns);
    }
    g_ptr_array_sort(listing.entries, compare_times);
    return listing.entries;
}
