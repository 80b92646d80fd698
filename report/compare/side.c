#include "report/compare/side.h"

#include "base/display_text.h"
#include "base/text_hash.h"
#include "report/analyser.h"
#include "report/compare/code_evidence.h"
#include "report/compare/math_names.h"
#include "report/compare/output_history.h"

enum { MOST_NOTICES = 10 };

static void row_destroy(gpointer data)
{
    SideRow *row = data;
    char *texts[] = {row->name,     row->signature, row->file,        row->module,
                     row->build_id, row->producer,  row->inlined_into};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_array_unref(row->seconds);
    g_clear_pointer(&row->stalls, g_ptr_array_unref);
    g_free(row);
}

Side *side_create(const char *label, bool is_live)
{
    Side *side = g_new(Side, 1);
    *side = (Side){
        .label = display_text(label),
        .is_live = is_live,
        .rows = g_ptr_array_new_with_free_func(row_destroy),
        .notices = g_ptr_array_new_with_free_func(g_free),
        .outputs = g_ptr_array_new_with_free_func((GDestroyNotify)output_history_destroy),
        .rows_by_identity = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL),
    };
    for (int kind = 0; kind < TIME_COUNT; kind++)
        side->seconds[kind] = g_array_new(FALSE, TRUE, sizeof(double));
    conditions_init(&side->conditions);
    return side;
}

void side_destroy(Side *side)
{
    if (!side)
        return;
    g_free(side->label);
    for (int kind = 0; kind < TIME_COUNT; kind++)
        g_array_unref(side->seconds[kind]);
    g_ptr_array_unref(side->rows);
    path_tree_destroy(side->paths);
    g_ptr_array_unref(side->notices);
    g_ptr_array_unref(side->outputs);
    g_hash_table_unref(side->rows_by_identity);
    conditions_clear(&side->conditions);
    g_free(side);
}

/* The strings of `given` are copied. Its name is not part of its identity, since a report's names depend on which
 * namesakes a run happened to sample; the fullest is kept. */
static SideRow *intern_row(Side *side, SideRow given)
{
    g_autofree char *identity = g_strdup_printf("%d\n%s\n%s\n%s", given.kind, given.signature,
                                                given.file ? given.file : "", given.module ? given.module : "");
    SideRow *row = g_hash_table_lookup(side->rows_by_identity, identity);
    if (!row) {
        row = g_new(SideRow, 1);
        *row = (SideRow){.kind = given.kind,
                         .signature = g_strdup(given.signature),
                         .file = g_strdup(given.file),
                         .module = g_strdup(given.module),
                         .has_lines = given.has_lines,
                         .seconds = g_array_new(FALSE, TRUE, sizeof(double))};
        g_ptr_array_add(side->rows, row);
        g_hash_table_insert(side->rows_by_identity, g_steal_pointer(&identity), row);
    }
    if (!row->name || strlen(given.name) > strlen(row->name)) {
        g_free(row->name);
        row->name = g_strdup(given.name);
    }
    return row;
}

/* Each lambda, and each function that has one in its type, to its name before namesakes are told apart. What tells
 * them apart is a position or a number, which changes with an edit or a compiler, and may then be another's. */
static GHashTable *plain_lambda_names(const Profile *profile, FunctionTable *table)
{
    GHashTable *names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    PROFILE_FOR_EACH (FunctionRow, row, profile, TABLE_FUNCTION) {
        if (((const ModuleRow *)profile_row(profile, TABLE_MODULE, row->module))->kind != MODULE_ELF)
            continue;
        Function *function = function_table_host(table, profile, row->id);
        if (strstr(function->signature, "{lambda") || strstr(function->signature, "{unnamed@"))
            g_hash_table_insert(names, function, g_strdup(function->name));
    }
    return names;
}

static SideRow *own_row(Side *side, const Function *function, char *plain_name)
{
    g_autofree char *math_name = math_function_name(function);
    if (math_name)
        return intern_row(side, (SideRow){.kind = ROW_MATH, .name = math_name, .signature = math_name});

    SideRow row = {.name = plain_name ? plain_name : function->name,
                   .signature = plain_name ? plain_name : function->signature,
                   .file = function->file,
                   .module = function->module,
                   .has_lines = function->has_lines};
    if (function->on_gpu)
        row.kind = ROW_GPU;
    else if (!function->module)
        row.kind = function->label.kind == LABEL_BLOCKED ? ROW_BLOCKED : ROW_LABEL;
    else if (is_math_library(function->module))
        row.kind = ROW_OTHER_MATH;
    else if (function->nameless)
        row.kind = ROW_NAMELESS;
    return intern_row(side, row);
}

static bool is_math(const SideRow *row)
{
    return row && (row->kind == ROW_MATH || row->kind == ROW_OTHER_MATH);
}

/* `node_rows` has the row of each CallNode. What a math function calls is part of it. */
static void add_paths(PathTree *paths, const CallTree *tree, GHashTable *node_rows)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    for (const CallNode *node = NULL; (node = call_tree_next(tree, node));) {
        const SideRow *row = g_hash_table_lookup(node_rows, node);
        PathNode *place = g_hash_table_lookup(places, node->parent);
        if (!is_math(row) || !place || place->function != row)
            place = path_tree_node(paths, place, row);
        place->seconds[0] += call_tree_self(tree, node, SHOWN_METRIC) / 1e9;
        g_hash_table_insert(places, (gpointer)node, place);
    }
}

/* Fills `rows` with the row that each Function's time went to. */
static void add_self_times(Side *side, const Analysis *analysis, GHashTable *plain_names, GHashTable *rows)
{
    g_autoptr(GHashTable) own_rows = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) node_rows = g_hash_table_new(NULL, NULL);
    for (const CallNode *node = NULL; (node = call_tree_next(analysis->paths.tree, node));) {
        SideRow *row = g_hash_table_lookup(own_rows, node->function);
        if (!row)
            g_hash_table_insert(own_rows, node->function,
                                row = own_row(side, node->function, g_hash_table_lookup(plain_names, node->function)));
        SideRow *callers_row = g_hash_table_lookup(node_rows, node->parent);
        if (is_math(callers_row) && node->function->module)
            row = callers_row;
        g_hash_table_insert(node_rows, (gpointer)node, row);
        g_hash_table_insert(rows, node->function, row);
        uint64_t self = call_tree_self(analysis->paths.tree, node, SHOWN_METRIC);
        if (self)
            g_array_index(g_array_set_size(row->seconds, side->runs + 1), double, side->runs) += self / 1e9;
    }
    if (side->paths)
        add_paths(side->paths, analysis->paths.tree, node_rows);
}

static void add_kernels(Side *side, const Analysis *analysis, bool is_timed)
{
    for (guint i = 0; i < analysis->functions->len; i++) {
        const Function *function = analysis->functions->pdata[i];
        if (!function->on_gpu || !function->detail)
            continue;
        SideRow *row = own_row(side, function, NULL);
        row->launches += is_timed ? function->calls : 0;
        row->shape = function->detail->shape;
        sample_yield_add(&row->yield, &function->detail->yield);
        stalls_add_all(&row->stalls, function->detail->stalls);
    }
}

static void add_notice(Side *side, const char *text)
{
    g_autofree char *shown = display_text(text);
    if (side->notices->len < MOST_NOTICES && !g_ptr_array_find_with_equal_func(side->notices, shown, g_str_equal, NULL))
        g_ptr_array_add(side->notices, g_steal_pointer(&shown));
}

/* Not the analysis's own, which judge one run and differ in their figures from each to the next. */
static void add_notices(Side *side, const Profile *profile)
{
    const RunRow *run = profile_row(profile, TABLE_RUN, 1);
    PROFILE_FOR_EACH (NoticeRow, notice, profile, TABLE_NOTICE)
        add_notice(side, notice->text);
    if (run->lost_samples)
        add_notice(side, "Samples were lost, and their time is <unsampled>: lower the rate with -F.");
    if (run->lost_gpu_records || run->untimed_operations)
        add_notice(side, "GPU records were lost or had no times, so GPU times and counts are too low.");
}

void side_add_run(Side *side, Profile *profile)
{
    g_autoptr(Analysis) analysis = analysis_create(SIDES_BOTH);
    analysis_add(analysis, profile);
    g_autoptr(CodeSites) sites = code_sites_create(profile, analysis->table);
    g_autoptr(GHashTable) plain_names = plain_lambda_names(profile, analysis->table);
    analysis_finish(analysis);

    const Summary *summary = &analysis->summary;
    double seconds[TIME_COUNT] = {summary->wall_ns / 1e9, summary->cpu_ns / 1e9, summary->gpu_ns / 1e9};
    for (int kind = 0; kind < TIME_COUNT; kind++)
        g_array_append_val(side->seconds[kind], seconds[kind]);
    PROFILE_FOR_EACH_TIME_SAMPLE (sample, profile) {
        side->samples += sample->flags & SAMPLE_BLOCKED ? 0 : samples_in_row(profile, sample);
        side->sampled_seconds += sample->flags & SAMPLE_BLOCKED ? 0 : sample->weight_ns / 1e9;
    }

    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    add_self_times(side, analysis, plain_names, rows);
    side->conditions.has_several_builds |= !code_sites_add_evidence(sites, rows);
    add_kernels(side, analysis, true);
    add_notices(side, profile);
    conditions_add(&side->conditions, profile);
    side->runs++;
}

void side_add_warm_up(Side *side, Profile *profile)
{
    g_autoptr(Analysis) analysis = analysis_create(SIDES_GPU);
    analysis_add(analysis, profile);
    analysis_finish(analysis);
    add_kernels(side, analysis, false);
    PROFILE_FOR_EACH (NoticeRow, notice, profile, TABLE_NOTICE)
        add_notice(side, notice->text);
}
