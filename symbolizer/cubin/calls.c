#include "symbolizer/cubin/calls.h"

/* The section holds pairs of 32-bit words. A pair whose second word is negative starts a list of one kind. */
enum {
    LIST_DIRECT_CALLS = -1,    /* (caller, callee) */
    LIST_POINTER_TARGETS = -2, /* (function, its prototype) */
    LIST_POINTER_CALLS = -3,   /* (caller, the prototype that it calls) */
};

/* A node is a symbol index, or a prototype with this bit set, which stands between its callers and its functions. */
static const uint32_t NODE_PROTOTYPE = UINT32_C(1) << 31;

struct CubinCalls {
    GHashTable *callers; /* From a node to a GPtrArray of nodes. */
};

static void calls_add(CubinCalls *calls, uint32_t caller, uint32_t callee)
{
    GPtrArray *callers = g_hash_table_lookup(calls->callers, GUINT_TO_POINTER(callee));
    if (!callers) {
        callers = g_ptr_array_new();
        g_hash_table_insert(calls->callers, GUINT_TO_POINTER(callee), callers);
    }
    g_ptr_array_add(callers, GUINT_TO_POINTER(caller));
}

CubinCalls *cubin_calls_create(const CubinElf *file, bool *damaged)
{
    CubinCalls *calls = g_new(CubinCalls, 1);
    calls->callers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);

    ByteReader pairs = cubin_elf_read_section(file, cubin_elf_find_section(file, ".nv.callgraph"));
    int32_t list = LIST_DIRECT_CALLS;
    while (pairs.left) {
        uint32_t function = byte_reader_unsigned(&pairs, 4);
        uint32_t other = byte_reader_unsigned(&pairs, 4);
        if (other > INT32_MAX)
            list = (int32_t)other;
        else if (function >= file->symbol_count || (list == LIST_DIRECT_CALLS && other >= file->symbol_count))
            *damaged = true;
        else if (list == LIST_DIRECT_CALLS)
            calls_add(calls, function, other);
        else if (list == LIST_POINTER_TARGETS)
            calls_add(calls, other | NODE_PROTOTYPE, function);
        else if (list == LIST_POINTER_CALLS)
            calls_add(calls, function, other | NODE_PROTOTYPE);
    }
    *damaged |= pairs.failed;
    return calls;
}

void cubin_calls_destroy(CubinCalls *calls)
{
    if (!calls)
        return;
    g_hash_table_unref(calls->callers);
    g_free(calls);
}

/* `seen` holds the nodes to start from. */
static void find_kernels(const CubinCalls *calls, const CubinFunctions *functions, GHashTable *seen, GPtrArray *kernels)
{
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    GHashTableIter starts;
    g_hash_table_iter_init(&starts, seen);
    for (gpointer node; g_hash_table_iter_next(&starts, &node, NULL);)
        g_ptr_array_add(queue, node);

    for (guint next = 0; next < queue->len; next++) {
        gpointer node = queue->pdata[next];
        const CubinFunction *function = cubin_functions_by_index(functions, GPOINTER_TO_UINT(node));
        if (function && function->is_kernel) {
            g_ptr_array_add(kernels, (gpointer)function->symbol);
            continue;
        }
        const GPtrArray *callers = g_hash_table_lookup(calls->callers, node);
        for (guint i = 0; callers && i < callers->len; i++)
            if (g_hash_table_add(seen, callers->pdata[i]))
                g_ptr_array_add(queue, callers->pdata[i]);
    }
}

void cubin_calls_find_kernels(const CubinCalls *calls, const CubinFunctions *functions, const CubinFunction *callee,
                              GPtrArray *kernels)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_hash_table_add(seen, GUINT_TO_POINTER(callee->symbol_index));
    find_kernels(calls, functions, seen, kernels);
}

void cubin_calls_find_calling_kernels(const CubinCalls *calls, const CubinFunctions *functions, GPtrArray *kernels)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GHashTableIter callees;
    g_hash_table_iter_init(&callees, calls->callers);
    for (gpointer node; g_hash_table_iter_next(&callees, &node, NULL);) {
        const CubinFunction *function = cubin_functions_by_index(functions, GPOINTER_TO_UINT(node));
        if (function && !function->is_kernel && !function->enclosing)
            g_hash_table_add(seen, node);
    }
    find_kernels(calls, functions, seen, kernels);
}
