#include "report/blocked_calls.h"

static void blocked_call_destroy(gpointer call)
{
    g_free(((BlockedCall *)call)->call);
    g_free(call);
}

static char *call_name(const char *label)
{
    static const char prefix[] = BLOCKED_PREFIX " in ";
    if (!g_str_has_prefix(label, prefix))
        return NULL;
    label += strlen(prefix);
    return g_strndup(label, strcspn(label, ">"));
}

/* That `read` blocks in read says nothing. */
static bool is_language_runtime(const Function *function)
{
    static const char *const modules[] = {"libc.so", "libpthread", "libstdc++", "libc++", "libgfortran", "ld-"};
    for (size_t i = 0; function->module && i < G_N_ELEMENTS(modules); i++)
        if (g_str_has_prefix(function->module, modules[i]))
            return true;
    return g_str_has_prefix(function->name, "std::") || g_str_has_prefix(function->name, "__") ||
           (function->file && g_str_has_prefix(function->file, "/usr/include/"));
}

static const Function *blocked_function(const CallNode *leaf)
{
    const CallNode *node = leaf->parent;
    while (node->function && node->parent->function && is_language_runtime(node->function))
        node = node->parent;
    return node->function;
}

GPtrArray *blocked_calls_list(const CallGraph *graph, const GPtrArray *by_self)
{
    GPtrArray *calls = g_ptr_array_new_with_free_func(blocked_call_destroy);
    g_autoptr(GHashTable) by_row = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < by_self->len; i++) {
        Function *row = by_self->pdata[i];
        if (!row->blocked)
            continue;
        BlockedCall *call = g_memdup2(&(BlockedCall){.row = row, .call = call_name(row->name)}, sizeof *call);
        g_ptr_array_add(calls, call);
        g_hash_table_insert(by_row, row, call);
    }

    g_autoptr(GHashTable) times = g_hash_table_new(number_key_hash, NULL);
    for (const CallNode *node = NULL; calls->len > 0 && (node = call_graph_next(graph, node));) {
        BlockedCall *call = node->self_ns ? g_hash_table_lookup(by_row, node->function) : NULL;
        const Function *caller = call ? blocked_function(node) : NULL;
        if (!caller)
            continue;
        gpointer key = PAIR_KEY(node->function->index, caller->index);
        uint64_t ns = (uintptr_t)g_hash_table_lookup(times, key) + node->self_ns;
        g_hash_table_insert(times, key, NUMBER_KEY(ns));
        if (ns > call->caller_ns) {
            call->caller = caller;
            call->caller_ns = ns;
        }
    }
    return calls;
}
