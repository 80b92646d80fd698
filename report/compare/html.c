#include <math.h>

#include "report/compare/json.h"
#include "report/compare/text.h"
#include "report/html/packed_numbers.h"
#include "report/html/page.h"

/* The browser breaks the lines of prose. Lines of a program's output are cut around their difference. */
enum { UNBROKEN = 100000, OUTPUT_WIDTH = 100 };

static FrameKind kind_of(const Match *match)
{
    switch (match->kind) {
    case ROW_GPU:
        return FRAME_GPU;
    case ROW_BLOCKED:
        return FRAME_BLOCKED;
    case ROW_LABEL:
        return FRAME_LABEL;
    default:
        return FRAME_HOST;
    }
}

/* `numbers` maps a SideRow to its match's place, from 1, which stands for the function in `merged`. */
static void merge_paths(PathTree *merged, const Side *side, int column, GHashTable *numbers)
{
    g_autofree PathNode **places = g_new0(PathNode *, side->paths->nodes->len + 1);
    for (guint i = 0; i < side->paths->nodes->len; i++) {
        const PathNode *node = side->paths->nodes->pdata[i];
        gpointer number = g_hash_table_lookup(numbers, node->function);
        PathNode *parent = node->parent ? places[node->parent->number] : NULL;
        /* Rows that were merged under a label, such as code with no names, call each other in one frame. */
        bool is_merged = parent && parent->function == number && node->parent->function != node->function;
        places[node->number] = !number || is_merged ? parent : path_tree_node(merged, parent, number);
        if (number)
            places[node->number]->seconds[column] += node->seconds[0] / side->runs;
    }
}

static uint64_t nanoseconds(double seconds)
{
    return (uint64_t)fmin(round(seconds * 1e9), 0x1p63);
}

static json_t *tree_data(const PathTree *tree)
{
    static const char *const columns[] = {"parents", "functions", "self_ns", "b_self_ns", NULL};
    PackedTable *table = packed_table_create(columns);
    for (guint i = 0; i < tree->nodes->len; i++) {
        const PathNode *node = tree->nodes->pdata[i];
        packed_table_add(table, (uint64_t[]){node->number - (node->parent ? node->parent->number : 0),
                                             GPOINTER_TO_SIZE(node->function) - 1, nanoseconds(node->seconds[0]),
                                             nanoseconds(node->seconds[1])});
    }
    return packed_table_finish(table);
}

/* The comparison's own matches lack the callers that have no self time. */
static json_t *paths_data(const Comparison *comparison)
{
    static const char *const columns[] = {"kinds", NULL};
    g_autoptr(GPtrArray) matches = match_rows(comparison->a, comparison->b);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    PackedTable *table = packed_table_create(columns);
    json_t *names = json_array();
    for (guint i = 0; i < matches->len; i++) {
        const Match *match = matches->pdata[i];
        json_array_append_new(names, json_string(match->name));
        packed_table_add(table, (uint64_t[]){kind_of(match)});
        for (guint j = 0; j < match->rows->len; j++)
            g_hash_table_insert(numbers, match->rows->pdata[j], GSIZE_TO_POINTER(i + 1));
    }
    g_autoptr(PathTree) merged = path_tree_create();
    merge_paths(merged, comparison->a, 0, numbers);
    merge_paths(merged, comparison->b, 1, numbers);
    json_t *object = packed_table_finish(table);
    json_object_update_new(object, json_pack("{so so}", "names", names, "tree", tree_data(merged)));
    return object;
}

static json_t *text_data(const Comparison *comparison, void (*write)(const Screen *), int width)
{
    TextCapture capture;
    write(&(Screen){comparison, text_capture_begin(&capture), width});
    return text_capture_end(&capture);
}

static json_t *comparison_data(const Comparison *comparison)
{
    json_t *object = comparison_json(comparison);
    json_object_update_new(object, paths_data(comparison));
    json_object_update_new(object, json_pack("{ss so so so}", "letter", comparison->b_name, "verdict_text",
                                             text_data(comparison, write_verdict, UNBROKEN), "reasons_text",
                                             text_data(comparison, write_reasons, UNBROKEN), "output_text",
                                             text_data(comparison, write_answers, OUTPUT_WIDTH)));
    return object;
}

void write_comparison_html(const CompareReport *report, FILE *out)
{
    json_t *comparisons = json_array();
    for (guint i = 0; i < report->comparisons->len; i++)
        json_array_append_new(comparisons, comparison_data(report->comparisons->pdata[i]));
    TextCapture sides;
    write_sides(&(CompareReport){report->comparisons, report->stop, UNBROKEN}, text_capture_begin(&sides));
    json_auto_t *data = json_pack("{so so}", "sides", text_capture_end(&sides), "comparisons", comparisons);
    html_page_write(data, out);
}
