/* Viewers take a function's inclusive cost to be the sum of the calls to it. So a call to a function that is already
 * running costs nothing here, and the outermost functions are called by a made-up root. */
#include <inttypes.h>

#include "base/text_hash.h"
#include "base/word_table.h"
#include "report/export/exports.h"

#define UNKNOWN "???"

static const Function ROOT = {.name = "<root>"};

/* The calls of one function from one line. */
typedef struct {
    const Function *caller, *callee;
    const LineTime *place;
    TimeSplit cost;
    uint64_t count;
} Call;

typedef struct {
    const Function *caller, *callee;
    Call *costliest;
    uint64_t counted;
} ArcCalls;

typedef enum { NAME_OF_MODULE, NAME_OF_FILE, NAME_OF_FUNCTION, NAME_KINDS } NameKind;

typedef struct {
    const LineStacks *stacks;
    FILE *out;
    GHashTable *numbers[NAME_KINDS];
    const char *file; /* Of the lines that follow. */
    const char *here; /* The working folder, with a slash after it. */
    bool has_gpu, has_blocked;
} Writer;

static void add_call(GHashTable *calls, GPtrArray *list, const LineStack *stack)
{
    const LineStack *from = stack->caller;
    Call key = {from ? from->node->function : &ROOT, stack->node->function, from ? from->place : NULL, .count = 0};
    Call *call = word_table_intern(calls, &key, sizeof key, list);
    call->count += stack->operations;
    if (!stack->node->recursive)
        time_split_merge(&call->cost, stack->total);
}

/* The host's calls are counted by caller and not by line. Those of an arc add up, with the rest on its hottest line. */
static void share_counts(const Analysis *analysis, GHashTable *calls, GPtrArray *list)
{
    g_autoptr(GHashTable) arcs = word_table_create(2);
    for (guint i = 0; i < list->len; i++) {
        Call *call = list->pdata[i];
        ArcCalls *arc = word_table_intern(arcs, &(ArcCalls){call->caller, call->callee, call, 0}, sizeof *arc, NULL);
        arc->costliest = call->cost.all_ns > arc->costliest->cost.all_ns ? call : arc->costliest;
        call->count = MAX(call->count, 1);
        arc->counted += call->count;
    }
    for (guint i = 0; i < analysis->functions->len; i++) {
        const GPtrArray *callees = ((const Function *)analysis->functions->pdata[i])->callees;
        for (guint j = 0; j < callees->len; j++) {
            const Arc *arc = callees->pdata[j];
            const ArcCalls *seen = g_hash_table_lookup(arcs, arc);
            if (seen && arc->calls > seen->counted)
                seen->costliest->count += arc->calls - seen->counted;
            else if (!seen && arc->calls)
                word_table_intern(calls, &(Call){arc->caller, arc->callee, .count = arc->calls}, sizeof(Call), list);
        }
    }
}

/* Counted calls whose caller has no row, as those of a thread's first function, come from the root. */
static void count_outermost_calls(const Function *function, GHashTable *calls, GPtrArray *list)
{
    uint64_t placed = 0;
    for (guint i = 0; i < function->callers->len; i++) {
        const Arc *arc = function->callers->pdata[i];
        if (!arc->calls)
            return;
        placed += arc->calls;
    }
    if (function->calls > placed)
        ((Call *)word_table_intern(calls, &(Call){&ROOT, function, .count = 0}, sizeof(Call), list))->count =
            function->calls - placed;
}

static int compare_callers(gconstpointer a, gconstpointer b)
{
    unsigned left = (*(Call *const *)a)->caller->index, right = (*(Call *const *)b)->caller->index;
    return (left > right) - (left < right);
}

/* A name is given once, after its number, which also keeps it from being read as anything else. */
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

static void write_costs(const Writer *writer, TimeSplit cost)
{
    fprintf(writer->out, " %" PRIu64, cost.all_ns);
    if (writer->has_gpu || writer->has_blocked)
        fprintf(writer->out, " %" PRIu64, cost.cpu_ns);
    if (writer->has_gpu)
        fprintf(writer->out, " %" PRIu64, cost.gpu_ns);
    if (writer->has_blocked)
        fprintf(writer->out, " %" PRIu64, cost.blocked_ns);
    fputc('\n', writer->out);
}

static void move_to_file(Writer *writer, const Function *function, const LineTime *place)
{
    const char *own = line_stacks_file(writer->stacks, function);
    const char *file = place && place->file ? place->file->path : own;
    if (g_strcmp0(file, writer->file) != 0)
        write_name(writer, g_strcmp0(file, own) == 0 ? "fe" : "fi", NAME_OF_FILE, file);
    writer->file = file;
}

static void write_own_time(Writer *writer, const Function *function)
{
    writer->file = line_stacks_file(writer->stacks, function);
    fputc('\n', writer->out);
    write_name(writer, "ob", NAME_OF_MODULE, function->module);
    write_name(writer, "fl", NAME_OF_FILE, writer->file);
    write_name(writer, "fn", NAME_OF_FUNCTION, function->name);
    const GPtrArray *rows = line_stacks_rows(writer->stacks, function);
    for (guint i = 0; rows && i < rows->len; i++) {
        const LineTime *row = rows->pdata[i];
        if (!row->self_ns)
            break;
        TimeSplit cost = {0};
        time_split_add(&cost, function, row->self_ns);
        move_to_file(writer, function, row);
        fprintf(writer->out, "%" PRIu32, row->line);
        write_costs(writer, cost);
    }
}

static void write_call(Writer *writer, const Call *call)
{
    const char *file = line_stacks_file(writer->stacks, call->callee);
    move_to_file(writer, call->caller, call->place);
    write_name(writer, "cob", NAME_OF_MODULE, call->callee->module);
    if (g_strcmp0(file, writer->file) != 0)
        write_name(writer, "cfi", NAME_OF_FILE, file);
    write_name(writer, "cfn", NAME_OF_FUNCTION, call->callee->name);
    fprintf(writer->out, "calls=%" PRIu64 " 0\n%" PRIu32, call->count, call->place ? call->place->line : 0);
    write_costs(writer, call->cost);
}

static void write_head(const Writer *writer, const Analysis *analysis)
{
    FILE *out = writer->out;
    fprintf(out, "# callgrind format\nversion: 1\ncreator: gpprof\ncmd: %s\n", analysis->summary.command);
    if (filter_is_active(analysis->filter))
        fprintf(out, "desc: Filter: %s\n", filter_description(analysis->filter));
    if (callgrind_lacks_counts(analysis))
        fputs("desc: Note: " CALLGRIND_CALLS_NOTE "\n", out);
    for (guint i = 0; i < analysis->summary.notices->len; i++)
        fprintf(out, "desc: Note: %s\n", (const char *)analysis->summary.notices->pdata[i]);
    fputs("positions: line\nevent: Time : Time (ns)\n", out);
    bool has_parts = writer->has_gpu || writer->has_blocked;
    fputs(has_parts ? "event: CPU : CPU time (ns)\n" : "", out);
    fputs(writer->has_gpu ? "event: GPU : GPU time (ns)\n" : "", out);
    fputs(writer->has_blocked ? "event: Blocked : Blocked time (ns)\n" : "", out);
    fprintf(out, "events: Time%s%s%s\nsummary:", has_parts ? " CPU" : "", writer->has_gpu ? " GPU" : "",
            writer->has_blocked ? " Blocked" : "");
    write_costs(writer, analysis->shown);
}

bool callgrind_lacks_counts(const Analysis *analysis)
{
    for (guint i = 0; i < analysis->functions->len; i++) {
        const GPtrArray *callees = ((const Function *)analysis->functions->pdata[i])->callees;
        for (guint j = 0; j < callees->len; j++)
            if (!((const Arc *)callees->pdata[j])->calls)
                return true;
    }
    return false;
}

void write_callgrind(const LineStacks *stacks, FILE *out)
{
    const Analysis *analysis = stacks->analysis;
    g_autoptr(GHashTable) calls = word_table_create(3);
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    for (guint i = 0; i < stacks->stacks->len; i++)
        add_call(calls, list, stacks->stacks->pdata[i]);
    share_counts(analysis, calls, list);
    for (guint i = 0; i < analysis->functions->len; i++)
        count_outermost_calls(analysis->functions->pdata[i], calls, list);
    g_ptr_array_sort(list, compare_callers);

    g_autofree char *folder = g_get_current_dir(), *here = g_strconcat(folder, "/", NULL);
    Writer writer = {stacks, out, .here = here, .has_gpu = analysis->shown.gpu_ns > 0,
                     .has_blocked = analysis->shown.blocked_ns > 0};
    for (NameKind kind = 0; kind < NAME_KINDS; kind++)
        writer.numbers[kind] = g_hash_table_new(text_hash, g_str_equal);
    write_head(&writer, analysis);
    for (guint index = 0, next = 0; index <= analysis->functions->len; index++) {
        const Function *function = index ? analysis->functions->pdata[index - 1] : &ROOT;
        write_own_time(&writer, function);
        for (; next < list->len && ((const Call *)list->pdata[next])->caller == function; next++)
            write_call(&writer, list->pdata[next]);
    }
    fputs("\ntotals:", out);
    write_costs(&writer, analysis->shown);
    for (NameKind kind = 0; kind < NAME_KINDS; kind++)
        g_hash_table_unref(writer.numbers[kind]);
}
