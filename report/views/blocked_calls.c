#include "report/views/blocked_calls.h"

#include "base/display_text.h"
#include "base/number_table.h"
#include "base/text_hash.h"
#include "report/code/code_owner.h"

/* A call's name, as the profiles have it -> CallNode -> its time. */
KernelTimes *kernel_times_create(void)
{
    return g_hash_table_new_full(text_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
}

void kernel_times_destroy(KernelTimes *times)
{
    g_hash_table_unref(times);
}

void kernel_times_add(KernelTimes *times, const Profile *profile, ProfileId stack, const CallNode *node, uint64_t ns)
{
    if (node->function->module)
        return;
    const StackRow *row = profile_row(profile, TABLE_STACK, stack);
    const FrameRow *frame = profile_row(profile, TABLE_FRAME, row->frame);
    const ModuleRow *module = profile_row(profile, TABLE_MODULE, frame->module);
    GHashTable *nodes = g_hash_table_lookup(times, module->path);
    if (!nodes)
        g_hash_table_insert(times, g_strdup(module->path), nodes = g_hash_table_new(NULL, NULL));
    number_table_add(nodes, node, ns);
}

/* That `read` blocks in read says nothing. */
static bool is_toolchains(const Function *function)
{
    return code_owner((CodeOrigin){.function = function->name, .file = function->file, .module = function->module}) ==
           OWNER_TOOLCHAIN;
}

static const Function *program_function(const CallNode *leaf)
{
    const CallNode *node = leaf->parent;
    while (node->function && node->parent->function && is_toolchains(node->function))
        node = node->parent;
    return node->function;
}

typedef struct {
    SystemCallTime time;
    GHashTable *callers; /* Function -> its time */
} Entry;

typedef struct {
    GPtrArray *entries;
    GHashTable *by_name;
} Listing;

static void entry_destroy(gpointer entry)
{
    g_free(((Entry *)entry)->time.call);
    g_hash_table_unref(((Entry *)entry)->callers);
    g_free(entry);
}

/* Takes `call`. */
static Entry *entry_of(const Listing *listing, char *call)
{
    Entry *entry = g_hash_table_lookup(listing->by_name, call ? call : "");
    if (entry) {
        g_free(call);
        return entry;
    }
    entry = g_memdup2(&(Entry){{.call = call}, g_hash_table_new(NULL, NULL)}, sizeof *entry);
    g_ptr_array_add(listing->entries, entry);
    g_hash_table_insert(listing->by_name, call ? call : "", entry);
    return entry;
}

static void charge_caller(Entry *entry, const CallNode *node, uint64_t ns)
{
    SystemCallTime *time = &entry->time;
    const Function *caller = program_function(node);
    ns = caller ? number_table_add(entry->callers, caller, ns) : 0;
    if (ns > time->caller_ns || (ns && ns == time->caller_ns && caller->index < time->caller->index)) {
        time->caller = caller;
        time->caller_ns = ns;
    }
}

static void add_kernel_time(gpointer name, gpointer nodes, gpointer listing)
{
    Entry *entry = entry_of(listing, g_str_equal(name, UNKNOWN_SYSTEM_CALL) ? NULL : display_text(name));
    GHashTableIter each;
    g_hash_table_iter_init(&each, nodes);
    for (gpointer node, ns; g_hash_table_iter_next(&each, &node, &ns);) {
        entry->time.cpu_ns += (uintptr_t)ns;
        charge_caller(entry, node, (uintptr_t)ns);
    }
}

static int compare_times(gconstpointer a, gconstpointer b)
{
    const SystemCallTime *left = *(SystemCallTime *const *)a, *right = *(SystemCallTime *const *)b;
    uint64_t left_ns = left->blocked_ns + left->cpu_ns, right_ns = right->blocked_ns + right->cpu_ns;
    return left_ns != right_ns ? (left_ns > right_ns ? -1 : 1) : g_strcmp0(left->call, right->call);
}

GPtrArray *system_calls_list(const CallGraph *graph, const GPtrArray *functions, KernelTimes *kernel)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(text_hash, g_str_equal);
    Listing listing = {g_ptr_array_new_with_free_func(entry_destroy), by_name};
    bool any_blocked = false;
    for (guint i = 0; i < functions->len; i++)
        any_blocked |= ((const Function *)functions->pdata[i])->label.kind == LABEL_BLOCKED;
    for (const CallNode *node = NULL; any_blocked && (node = call_graph_next(graph, node));) {
        if (!node->self_ns || node->function->label.kind != LABEL_BLOCKED)
            continue;
        Entry *entry = entry_of(&listing, g_strdup(node->function->label.argument));
        entry->time.blocked_ns += node->self_ns;
        charge_caller(entry, node, node->self_ns);
    }
    if (kernel)
        g_hash_table_foreach(kernel, add_kernel_time, &listing);
    g_ptr_array_sort(listing.entries, compare_times);
    return listing.entries;
}
