#include "sampler/process/running_tree.h"

#include <unistd.h>

#include "base/system/proc_files.h"

GArray *running_tree_list(uint32_t pid)
{
    g_autoptr(GArray) all = proc_list_parentage(NULL);
    g_autoptr(GHashTable) children = g_hash_table_new(NULL, NULL); /* parent -> GSList of pids */
    for (guint i = 0; i < all->len; i++) {
        Parentage each = g_array_index(all, Parentage, i);
        if (each.pid == (uint32_t)getpid())
            continue;
        GSList *siblings = g_hash_table_lookup(children, NUMBER_KEY(each.parent_pid));
        g_hash_table_insert(children, NUMBER_KEY(each.parent_pid), g_slist_prepend(siblings, NUMBER_KEY(each.pid)));
    }

    ProcStat stat;
    GArray *tree = proc_id_list();
    if (proc_read_stat(pid, pid, &stat))
        g_array_append_val(tree, pid);
    for (guint i = 0; i < tree->len; i++)
        for (GSList *child = g_hash_table_lookup(children, NUMBER_KEY(g_array_index(tree, uint32_t, i))); child;
             child = child->next)
            if (GPOINTER_TO_UINT(child->data) != pid)
                g_array_append_vals(tree, &(uint32_t){GPOINTER_TO_UINT(child->data)}, 1);
    g_list_free_full(g_hash_table_get_values(children), (GDestroyNotify)g_slist_free);
    return tree;
}

Usage running_tree_usage(uint32_t pid)
{
    g_autoptr(GArray) tree = running_tree_list(pid);
    Usage sum = {0};
    for (guint i = 0; i < tree->len; i++)
        usage_add_process(&sum, g_array_index(tree, uint32_t, i));
    return sum;
}
