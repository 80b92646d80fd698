/* Viewers take a function's inclusive cost to be the sum of the calls to it. So a call to a function that is already
 * running costs nothing here, and the outermost functions are called by a made-up root. */
#include <inttypes.h>

#include "base/key_sort.h"
#include "base/text/text_hash.h"
#include "base/word_table.h"
#include "report/export/exports.h"

#define UNKNOWN "???"

static const Function ROOT = {.name = "<root>"};
static const Location IN_ROOT = {.function = (Function *)&ROOT};

/* The calls of one function from one line. */
typedef struct {
    const Location *from;
    const Function *callee;
    uint64_t count;
    Split cost[]; /* By metric. */
} Call;

typedef struct {
    const Function *caller, *callee;
    Call *costliest;
    uint64_t counted;
} ArcCalls;

typedef enum { NAME_OF_MODULE, NAME_OF_FILE, NAME_OF_FUNCTION, NAME_KINDS } NameKind;

typedef struct {
    const Analysis *analysis;
    FILE *out;
    guint metrics;
    GHashTable *calls_by_key;
    GPtrArray *calls;
    GHashTable *numbers[NAME_KINDS];
    const char *file; /* Of the lines that follow. */
    const char *here; /* The working folder, with a slash after it. */
} Writer;

static Call *call_from(Writer *writer, const Location *from, const Function *callee)
{
    Call *call = g_hash_table_lookup(writer->calls_by_key, (const void *[]){from, callee});
    if (!call) {
        call = g_malloc0(sizeof *call + writer->metrics * sizeof(Split));
        *call = (Call){from, callee, 0};
        g_hash_table_add(writer->calls_by_key, call);
        g_ptr_array_add(writer->calls, call);
    }
    return call;
}

static void merge_split(Split *sum, Split part)
{
    *sum = (Split){sum->all + part.all, sum->cpu + part.cpu, sum->blocked + part.blocked, sum->gpu + part.gpu};
}

static void add_calls(Writer *writer, guint metric)
{
    const CallTree *tree = writer->analysis->tree;
    g_autofree Split *totals = g_new0(Split, call_tree_size(tree));
    for (guint id = call_tree_size(tree); --id > 0;) {
        const CallNode *node = call_tree_node(tree, id);
        split_add(&totals[id], node->function, call_tree_self(tree, node, metric));
        merge_split(&totals[node->parent->id], totals[id]);
    }
    for (guint id = 1; id < call_tree_size(tree); id++) {
        const CallNode *node = call_tree_node(tree, id);
        Call *call = call_from(writer, node->parent->function ? node->parent->location : &IN_ROOT, node->function);
        call->count += metric == 0 ? call_tree_self(tree, node, OPERATIONS) : 0;
        if (!call_paths_node(&writer->analysis->paths, node)->recursive)
            merge_split(&call->cost[metric], totals[id]);
    }
}

/* The host's calls are counted by caller and not by line. Each line of an arc gets at least 1, and its hottest line
 * gets the rest of the arc's count. */
static void share_counts(Writer *writer)
{
    const Analysis *analysis = writer->analysis;
    g_autoptr(GHashTable) arcs = word_table_create(2);
    ARRAY_FOR_EACH (Call, call, writer->calls) {
        ArcCalls *arc =
            word_table_intern(arcs, &(ArcCalls){call->from->function, call->callee, call, 0}, sizeof *arc, NULL);
        arc->costliest = call->cost->all > arc->costliest->cost->all ? call : arc->costliest;
        call->count = MAX(call->count, 1);
        arc->counted += call->count;
    }
    ARRAY_FOR_EACH (const Function, function, analysis->functions) {
        ARRAY_FOR_EACH (const Arc, arc, function->callees) {
            const ArcCalls *seen = g_hash_table_lookup(arcs, arc);
            if (seen && arc->calls > seen->counted)
                seen->costliest->count += arc->calls - seen->counted;
            else if (!seen && arc->calls)
                call_from(writer, location_of_function(analysis->locations, arc->caller), arc->callee)->count =
                    arc->calls;
        }
    }
}

/* Counted calls whose caller has no row, as those of a thread's first function, come from the root. */
static void count_outermost_calls(Writer *writer, const Function *function)
{
    uint64_t placed = 0;
    ARRAY_FOR_EACH (const Arc, arc, function->callers) {
        if (!arc->calls)
            return;
        placed += arc->calls;
    }
    if (function->calls > placed)
        call_from(writer, &IN_ROOT, function)->count = function->calls - placed;
}

static uint64_t caller_index(const void *call, const void *unused G_GNUC_UNUSED)
{
    return (*(Call *const *)call)->from->function->index;
}

/* A name is written once, after its number, and later by number alone. The number also keeps a name that begins like a
 * number from being misread. */
static void write_name(Writer *writer, const char *key, NameKind kind, const char *name)
{
    /* callgrind_annotate takes its working folder off some paths and not off others, and so splits a function in two.
     */
    if (kind == NAME_OF_FILE && name && g_str_has_prefix(name, writer->here))
        name += strlen(writer->here);
    name = name && name[strspn(name, " ")] ? name : UNKNOWN;
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(writer->numbers[kind], name));
    if (number) {
        fprintf(writer->out, "%s=(%u)\n", key, number);
        return;
    }
    number = g_hash_table_size(writer->numbers[kind]) + 1;
    g_hash_table_insert(writer->numbers[kind], (gpointer)name, GUINT_TO_POINTER(number));
    fprintf(writer->out, "%s=(%u) %s\n", key, number, name);
}

/* Time has a column for each of its parts that the report has, unless all of it is on the CPU. */
static void write_cost(const Writer *writer, guint metric, Split cost)
{
    const Split *kept = &metrics_at(writer->analysis->metrics, metric)->kept;
    fprintf(writer->out, " %" PRIu64, cost.all);
    if (kept->gpu || kept->blocked)
        fprintf(writer->out, " %" PRIu64, cost.cpu);
    if (kept->gpu)
        fprintf(writer->out, " %" PRIu64, cost.gpu);
    if (kept->blocked)
        fprintf(writer->out, " %" PRIu64, cost.blocked);
    fputs(metric + 1 == writer->metrics ? "\n" : "", writer->out);
}

static void write_totals(const Writer *writer, const char *key)
{
    fputs(key, writer->out);
    for (guint metric = 0; metric < writer->metrics; metric++)
        write_cost(writer, metric, metrics_at(writer->analysis->metrics, metric)->kept);
}

static void move_to_file(Writer *writer, const Function *function, const SourceFile *source)
{
    const char *own = lines_file_of(writer->analysis->lines, function);
    const char *file = source ? source->path : own;
    if (g_strcmp0(file, writer->file) != 0)
        write_name(writer, g_strcmp0(file, own) == 0 ? "fe" : "fi", NAME_OF_FILE, file);
    writer->file = file;
}

static void write_line(Writer *writer, const Line *row)
{
    uint64_t any = 0;
    for (guint metric = 0; metric < writer->metrics; metric++)
        any |= row->cost[metric].self;
    if (!any)
        return;
    move_to_file(writer, row->function, row->file);
    fprintf(writer->out, "%" PRIu32, row->line);
    for (guint metric = 0; metric < writer->metrics; metric++) {
        Split cost = {0};
        split_add(&cost, row->function, row->cost[metric].self);
        write_cost(writer, metric, cost);
    }
}

static void write_function(Writer *writer, const Function *function)
{
    writer->file = lines_file_of(writer->analysis->lines, function);
    fputc('\n', writer->out);
    write_name(writer, "ob", NAME_OF_MODULE, function->module);
    write_name(writer, "fl", NAME_OF_FILE, writer->file);
    write_name(writer, "fn", NAME_OF_FUNCTION, function->name);
    ARRAY_FOR_EACH (const Line, row, lines_of_function(writer->analysis->lines, function))
        write_line(writer, row);
}

static void write_call(Writer *writer, const Call *call)
{
    const char *file = lines_file_of(writer->analysis->lines, call->callee);
    move_to_file(writer, call->from->function, call->from->file);
    write_name(writer, "cob", NAME_OF_MODULE, call->callee->module);
    if (g_strcmp0(file, writer->file) != 0)
        write_name(writer, "cfi", NAME_OF_FILE, file);
    write_name(writer, "cfn", NAME_OF_FUNCTION, call->callee->name);
    fprintf(writer->out, "calls=%" PRIu64 " 0\n%" PRIu64, call->count, call->from->line);
    for (guint metric = 0; metric < writer->metrics; metric++)
        write_cost(writer, metric, call->cost[metric]);
}

static void write_event(FILE *out, GString *list, const char *name, const char *description)
{
    /* An event's name is one word of letters and digits. */
    g_autofree char *word = g_strcanon(g_strdup(name), G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
    fprintf(out, "event: %s : %s\n", word, description);
    g_string_append_printf(list, " %s", word);
}

static void write_events(const Metrics *metrics, FILE *out)
{
    g_autoptr(GString) list = g_string_new("events:");
    ARRAY_FOR_EACH (const Metric, metric, metrics->list) {
        bool is_time = metric == metrics->time;
        write_event(out, list, is_time ? "Time" : metric->name, is_time ? "Time (ns)" : metric->name);
        if (metric->kept.gpu || metric->kept.blocked)
            write_event(out, list, "CPU", "CPU time (ns)");
        if (metric->kept.gpu)
            write_event(out, list, "GPU", "GPU time (ns)");
        if (metric->kept.blocked)
            write_event(out, list, "Blocked", "Blocked time (ns)");
    }
    fprintf(out, "%s\n", list->str);
}

static void write_head(const Writer *writer, const Analysis *analysis)
{
    FILE *out = writer->out;
    fprintf(out, "# callgrind format\nversion: 1\ncreator: gpprof\ncmd: %s\n", analysis->summary.command);
    if (filter_is_active(analysis->filter))
        fprintf(out, "desc: Filter: %s\n", filter_description(analysis->filter));
    if (callgrind_lacks_counts(analysis))
        fputs("desc: Note: " CALLGRIND_CALLS_NOTE "\n", out);
    ARRAY_FOR_EACH (const char, notice, analysis->summary.notices)
        fprintf(out, "desc: Note: %s\n", notice);
    fputs("positions: line\n", out);
    write_events(analysis->metrics, out);
    write_totals(writer, "summary:");
}

bool callgrind_lacks_counts(const Analysis *analysis)
{
    ARRAY_FOR_EACH (const Function, function, analysis->functions)
        ARRAY_FOR_EACH (const Arc, arc, function->callees)
            if (!arc->calls)
                return true;
    return false;
}

void write_callgrind(const Analysis *analysis, FILE *out)
{
    g_autoptr(Pool) pool = pool_create();
    GPtrArray *calls = pool_pointers(pool);
    g_autofree char *folder = g_get_current_dir(), *here = g_strconcat(folder, "/", NULL);
    Writer writer = {analysis, out,         analysis->metrics->list->len, pool_table(pool, word_table_create(2)),
                     calls,    .here = here};
    for (guint metric = 0; metric < writer.metrics; metric++)
        add_calls(&writer, metric);
    share_counts(&writer);
    ARRAY_FOR_EACH (const Function, function, analysis->functions)
        count_outermost_calls(&writer, function);
    key_sort_pointers(calls, caller_index, NULL);

    for (NameKind kind = 0; kind < NAME_KINDS; kind++)
        writer.numbers[kind] = pool_table(pool, g_hash_table_new(text_hash, g_str_equal));
    write_head(&writer, analysis);
    for (guint index = 0, next = 0; index <= analysis->functions->len; index++) {
        const Function *function = index ? analysis->functions->pdata[index - 1] : &ROOT;
        write_function(&writer, function);
        for (; next < calls->len && ((const Call *)calls->pdata[next])->from->function == function; next++)
            write_call(&writer, calls->pdata[next]);
    }
    write_totals(&writer, "\ntotals:");
}
