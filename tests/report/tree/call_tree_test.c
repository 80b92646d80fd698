/* The call tree and its views, against a direct count over each sample's whole path. */
#include <criterion/criterion.h>

#include "profile/builder.h"
#include "report/analyser.h"
#include "tests/report/made_profile.h"

enum { FUNCTIONS = 7, LINES = 3, FRAMES = 30, SAMPLES = 2000, LONGEST_PATH = 64, IGNORED = 5 };

typedef struct {
    int function, line;
} Place;

/* Each path counts once, however often it recurs. */
typedef struct {
    uint64_t all, self[FUNCTIONS], total[FUNCTIONS];
    uint64_t line_self[FUNCTIONS][LINES], line_total[FUNCTIONS][LINES];
    uint64_t call_self[FUNCTIONS][LINES][FUNCTIONS], call_total[FUNCTIONS][LINES][FUNCTIONS];
} Sums;

typedef struct {
    ProfileId id;
    Place places[3]; /* Outermost first. */
    int count;
} Frame;

static Frame make_frame(GRand *random, int number)
{
    ProfileBuilder *builder = made_builder();
    ProfileId module = profile_builder_intern(builder, TABLE_MODULE, &(ModuleRow){.name = "app", .path = "app"});
    ProfileId source = profile_builder_intern(builder, TABLE_SOURCE, &(SourceRow){.path = "/src/app.c"});
    Frame frame = {profile_builder_frame(builder, module, number), .count = g_rand_int_range(random, 1, 4)};
    for (int i = frame.count; i-- > 0;) {
        Place place = frame.places[i] =
            (Place){g_rand_int_range(random, 0, FUNCTIONS), g_rand_int_range(random, 0, LINES)};
        FunctionRow function = {.module = module, .name = (char[]){'0' + place.function, '\0'}};
        profile_builder_add(builder, TABLE_LOCATION,
                            &(LocationRow){.frame = frame.id,
                                           .function = profile_builder_intern(builder, TABLE_FUNCTION, &function),
                                           .source = source,
                                           .line = place.line + 1});
    }
    return frame;
}

static void count_path(Sums *sums, const Place *path, int length, uint64_t ns)
{
    bool seen[FUNCTIONS] = {0}, line_seen[FUNCTIONS][LINES] = {0}, call_seen[FUNCTIONS][LINES][FUNCTIONS] = {0};
    Place leaf = path[length - 1];
    sums->all += ns;
    sums->self[leaf.function] += ns;
    sums->line_self[leaf.function][leaf.line] += ns;
    for (int i = 0; i < length; i++) {
        int function = path[i].function, line = path[i].line, callee = i + 1 < length ? path[i + 1].function : -1;
        sums->total[function] += seen[function] ? 0 : ns;
        sums->line_total[function][line] += line_seen[function][line] ? 0 : ns;
        seen[function] = line_seen[function][line] = true;
        if (callee < 0 || call_seen[function][line][callee])
            continue;
        call_seen[function][line][callee] = true;
        sums->call_total[function][line][callee] += ns;
        sums->call_self[function][line][callee] += callee == leaf.function ? ns : 0;
    }
}

/* `sums` are those of time and of page faults. */
static void make_profile(Sums sums[static 2], const char *rank, guint32 seed, bool ignores)
{
    profile_builder_add(made_builder(), TABLE_METRIC, &(MetricRow){.name = "page-faults", .unit = UNIT_COUNT});
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    profile_builder_run(made_builder())->rank = rank;
    ProfileId thread = made_thread(1, 1, "app");
    Frame frames[FRAMES];
    for (int i = 0; i < FRAMES; i++)
        frames[i] = make_frame(random, i);
    for (int i = 0; i < SAMPLES; i++) {
        SampleRow sample = {.thread = thread, .metric = i % 3 == 0, .value = g_rand_int_range(random, 1, 1000)};
        Place path[LONGEST_PATH] = {0};
        int length = 0;
        bool is_ignored = false;
        /* The outer frames vary least, as in real stacks. */
        for (int depth = 0, depths = g_rand_int_range(random, 1, 10); depth < depths; depth++) {
            const Frame *frame = &frames[(depth * 4 + g_rand_int_range(random, 0, 2 + depth)) % FRAMES];
            sample.stack = profile_builder_stack(made_builder(), sample.stack, frame->id);
            for (int j = 0; j < frame->count; j++)
                is_ignored |= (path[length++] = frame->places[j]).function == IGNORED && ignores;
        }
        profile_builder_add(made_builder(), TABLE_SAMPLE, &sample);
        if (!is_ignored)
            count_path(&sums[sample.metric], path, length, sample.value);
    }
}

static void check_line(const Sums *sums, const Line *row)
{
    int function = row->function->name[0] - '0', line = (int)row->line - 1;
    cr_expect_eq(row->cost->self, sums->line_self[function][line]);
    cr_expect_eq(row->cost->total, sums->line_total[function][line]);
    for (guint i = 0; row->calls && i < row->calls->len; i++) {
        const LineCall *call = row->calls->pdata[i];
        cr_expect_eq(call->cost->total, sums->call_total[function][line][call->callee->name[0] - '0']);
        cr_expect_eq(call->cost->self, sums->call_self[function][line][call->callee->name[0] - '0']);
    }
}

static void check_tree(const Sums *sums, const CallTree *tree)
{
    Sums found = {0};
    for (const CallNode *leaf = NULL; (leaf = call_tree_next(tree, leaf));) {
        Place path[LONGEST_PATH] = {0};
        int start = LONGEST_PATH;
        for (const CallNode *node = leaf; node->function; node = node->parent)
            path[--start] = (Place){node->function->name[0] - '0', (int)node->location->line - 1};
        uint64_t self = call_tree_self(tree, leaf, SHOWN_METRIC);
        cr_assert(self || leaf->first_child, "a branch with only another metric's values is left");
        count_path(&found, path + start, LONGEST_PATH - start, self);
    }
    cr_expect_arr_eq(&found, sums, sizeof *sums);
}

static void check_whole_report(bool shows_faults, bool ignores)
{
    Sums sums[2] = {0};
    g_autoptr(Analysis) analysis = analysis_create(SIDES_BOTH);
    analysis->needs = NEEDS_LINES;
    metrics_show(analysis->metrics, shows_faults ? "page-faults" : "seconds");
    if (ignores)
        filter_add(analysis->filter, FILTER_FUNCTION, FILTER_IGNORE, "--ignore=", (char[]){'0' + IGNORED, '\0'});
    for (guint32 seed = 1; seed <= 3; seed++) {
        make_profile(sums, NULL, seed, ignores);
        made_add_to(analysis);
    }
    analysis_finish(analysis);

    const Sums *shown = &sums[shows_faults], *other = &sums[!shows_faults];
    cr_expect_eq(analysis->total, shown->all);
    cr_expect_eq(analysis->functions->len, FUNCTIONS - ignores);
    for (guint i = 0; i < analysis->functions->len; i++) {
        const Function *function = analysis->functions->pdata[i];
        int number = function->name[0] - '0';
        cr_expect(function->cost[0].self == shown->self[number] && function->cost[0].total == shown->total[number]);
        cr_expect(function->cost[1].self == other->self[number] && function->cost[1].total == other->total[number]);
    }
    cr_expect_gt(analysis->lines->rows->len, FUNCTIONS);
    for (guint i = 0; i < analysis->lines->rows->len; i++)
        check_line(shown, analysis->lines->rows->pdata[i]);
    check_tree(shown, analysis->tree);
}

Test(call_tree, functions_lines_and_paths_match_a_direct_count)
{
    check_whole_report(false, false);
}

Test(call_tree, any_metric_can_be_shown)
{
    check_whole_report(true, false);
}

Test(call_tree, a_filter_sees_every_caller)
{
    check_whole_report(false, true);
    check_whole_report(true, true);
}

Test(call_tree, lines_are_merged_into_paths_only_for_a_writer_that_reads_them)
{
    g_autoptr(Analysis) by_function = analysis_create(SIDES_BOTH);
    g_autoptr(Analysis) by_line = analysis_create(SIDES_BOTH);
    g_autoptr(Analysis) both = analysis_create(SIDES_BOTH);
    by_line->needs = NEEDS_LINES;
    both->needs = NEEDS_LINES | NEEDS_PATHS;
    Analysis *all[] = {by_function, by_line, both};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        Sums sums[2] = {0};
        make_profile(sums, NULL, 1, false);
        made_add_to(all[i]);
        analysis_finish(all[i]);
    }
    cr_expect_eq(by_line->paths.tree, by_line->tree);
    cr_expect_lt(call_tree_size(both->paths.tree), call_tree_size(both->tree));
    g_autofree char *expected = made_output(by_function, write_text), *found = made_output(by_line, write_text);
    cr_expect_str_eq(found, expected);
}

Test(call_tree, each_ranks_totals_count_recursion_once)
{
    Sums sums[2][2] = {0};
    g_autoptr(Analysis) analysis = analysis_create(SIDES_BOTH);
    for (int rank = 0; rank < 2; rank++) {
        make_profile(sums[rank], rank ? "1" : "0", rank, false);
        made_add_to(analysis);
    }
    analysis_finish(analysis);
    cr_assert_eq(analysis->functions->len, FUNCTIONS);
    for (guint i = 0; i < FUNCTIONS; i++) {
        const Function *function = analysis->functions->pdata[i];
        FunctionSpread spread = ranks_spread(analysis->ranks, function, SHOWN_METRIC);
        int number = function->name[0] - '0';
        cr_expect_eq(spread.total.min, MIN(sums[0]->total[number], sums[1]->total[number]));
        cr_expect_eq(spread.total.max, MAX(sums[0]->total[number], sums[1]->total[number]));
        cr_expect_eq(spread.self.max, MAX(sums[0]->self[number], sums[1]->self[number]));
    }
}

Test(call_tree, what_comes_later_can_change_how_callers_are_shown)
{
    made_thread(1, 1, "app");
    made_sample("entry", 1, 0);
    made_sample("entry;__libc_start_main@libc.so.6;main;solve;step", 2, 0);
    made_sample("main;solve;step;cudaLaunchKernel;cuLaunchKernel@libcuda.so.1;ioctl@libc.so.6", 4, 0);
    made_sample("main;solve;step;clone@libc.so.6", 8, 0);
    g_autofree char *report = made_report(SIDES_BOTH, write_folded);
    cr_expect_str_eq(report, "main;solve;step 2000\nmain;solve;step;clone 8000\nmain;solve;step;cudaLaunchKernel 4000\n"
                             "entry 1000\n");
}
