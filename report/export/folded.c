#include <inttypes.h>

#include "report/export/exports.h"
#include "report/views/metric_text.h"

typedef struct {
    GString **names; /* By a function's index: fit for the format, with the separator after it. */
    GString *line;
    uint64_t unit; /* How much of the metric a count of 1 stands for. */
    FILE *out;
} Writer;

/* The format has no way to quote its separator, and flamegraph.pl takes a last word that is a number for a count. */
static GString *folded_name(const char *given, bool may_be_last)
{
    GString *name = g_string_new(given);
    char *space = may_be_last ? strrchr(name->str, ' ') : NULL;
    if (space && g_ascii_isdigit(space[1]) && !space[1 + strspn(space + 1, "0123456789.")])
        *space = '_';
    g_strdelimit(name->str, ";", ':');
    return g_string_append_c(name, ';');
}

/* `group` may be NULL. */
static void write_line(Writer *writer, const GString *group, const CallNode *leaf, uint64_t value)
{
    size_t length = group ? group->len : 0;
    for (const CallNode *node = leaf; node->function; node = node->parent)
        length += writer->names[node->function->index]->len;
    char *start = g_string_set_size(writer->line, length)->str + length;
    for (const CallNode *node = leaf; node->function; node = node->parent) {
        const GString *name = writer->names[node->function->index];
        memcpy(start -= name->len, name->str, name->len);
    }
    if (group)
        memcpy(writer->line->str, group->str, group->len);
    fwrite(writer->line->str, 1, length - 1, writer->out);
    fprintf(writer->out, " %" PRIu64 "\n", (value + writer->unit / 2) / writer->unit);
}

static void write_group(Writer *writer, const Group *group)
{
    g_autoptr(GString) name = folded_name(group->name, false);
    ELEMENT_FOR_EACH (GroupPart, path, group->paths)
        write_line(writer, name, path->node, path->value);
}

void write_folded(const Analysis *analysis, FILE *out)
{
    const GPtrArray *functions = analysis->functions;
    g_autofree GString **names = g_new0(GString *, functions->len + 1);
    g_autoptr(GString) line = g_string_new(NULL);
    Writer writer = {names, line, metric_is_duration(analysis->metrics->shown) ? 1000 : 1, out};
    ARRAY_FOR_EACH (const Function, function, functions)
        names[function->index] = folded_name(function->name, true);
    ARRAY_FOR_EACH (const Group, group, analysis->groups->list)
        write_group(&writer, group);
    bool grouped = analysis->groups->grouping != GROUP_NONE;
    const CallTree *tree = analysis->paths.tree;
    for (const CallNode *node = NULL; !grouped && (node = call_tree_next(tree, node));)
        if (call_tree_self(tree, node, SHOWN_METRIC) || call_tree_self(tree, node, OPERATIONS))
            write_line(&writer, NULL, node, call_tree_self(tree, node, SHOWN_METRIC));
    for (guint i = 0; i < functions->len; i++)
        g_string_free(names[i + 1], TRUE);
}
