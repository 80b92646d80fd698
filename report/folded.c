#include <inttypes.h>

#include "report/writers.h"

/* The format has no way to quote its separator, and flamegraph.pl takes a last word that is a number for a count. */
static void write_name(const char *name, bool may_be_last, FILE *out)
{
    const char *space = may_be_last ? strrchr(name, ' ') : NULL;
    bool ends_with_number = space && g_ascii_isdigit(space[1]) && !space[1 + strspn(space + 1, "0123456789.")];
    for (const char *c = name; *c; c++)
        putc_unlocked(*c == ';' ? ':' : c == space && ends_with_number ? '_' : *c, out);
}

static void write_line(const Group *group, const CallNode *leaf, uint64_t ns, GPtrArray *scratch, FILE *out)
{
    g_ptr_array_set_size(scratch, 0);
    for (const CallNode *node = leaf; node->function; node = node->parent)
        g_ptr_array_add(scratch, node->function->name);
    if (group)
        g_ptr_array_add(scratch, group->name);
    for (guint i = scratch->len; i-- > 0;) {
        write_name(scratch->pdata[i], !group || i + 1 < scratch->len, out);
        putc_unlocked(i > 0 ? ';' : ' ', out);
    }
    fprintf(out, "%" PRIu64 "\n", (ns + 500) / 1000);
}

void write_folded(const Analysis *analysis, FILE *out)
{
    g_autoptr(GPtrArray) scratch = g_ptr_array_new();
    for (guint i = 0; i < analysis->groups->list->len; i++) {
        const Group *group = analysis->groups->list->pdata[i];
        for (guint j = 0; j < group->paths->len; j++) {
            const GroupPath *path = &g_array_index(group->paths, GroupPath, j);
            write_line(group, path->node, path->self_ns, scratch, out);
        }
    }
    if (analysis->groups->grouping != GROUP_NONE)
        return;
    for (const CallNode *node = NULL; (node = call_graph_next(analysis->graph, node));)
        if (node->self_ns || node->calls)
            write_line(NULL, node, node->self_ns, scratch, out);
}
