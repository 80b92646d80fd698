/* Random paths through functions that each have two calls, of which frame 2f + n is the nth of function f. */
#include <criterion/criterion.h>

#include "sampler/sink/stack_budget.h"

static GRand *draws;
static GArray *path;

static void set_up(void)
{
    draws = g_rand_new_with_seed(1);
    path = g_array_new(FALSE, FALSE, sizeof(PathFrame));
}

static void tear_down(void)
{
    g_rand_free(draws);
    g_array_unref(path);
}

TestSuite(stack_budget, .init = set_up, .fini = tear_down);

static void append(guint function, guint call)
{
    g_array_append_vals(path, &(PathFrame){2 * function + call, function}, 1);
}

static void draw_path(guint functions, guint length)
{
    g_array_set_size(path, 0);
    while (path->len < length)
        append(g_rand_int_range(draws, 0, functions) + 1, g_rand_boolean(draws));
}

enum { FEW = 12 };

typedef struct {
    bool made[2 * FEW + 2][FEW + 1];
    uint64_t first_function, last_frame;
} Calls;

static void list_calls(const GArray *frames, Calls *calls)
{
    const PathFrame *at = &g_array_index(frames, PathFrame, 0);
    memset(calls, 0, sizeof *calls);
    calls->first_function = at->function;
    calls->last_frame = at[frames->len - 1].frame;
    for (guint i = 1; i < frames->len; i++)
        calls->made[at[i - 1].frame][at[i].function] = true;
}

Test(stack_budget, a_folded_path_has_the_same_ends_and_calls)
{
    Recursion *recursion = recursion_create();
    g_autoptr(GArray) folded = g_array_new(FALSE, FALSE, sizeof(PathFrame));
    for (guint i = 0; i < 5000; i++) {
        guint functions = 1 + i % FEW;
        Calls whole, left;
        draw_path(functions, g_rand_int_range(draws, 1, i % 5 ? 20 : 400));
        bool recurses = recursion_fold(recursion, path, folded);
        list_calls(path, &whole);
        list_calls(folded, &left);
        cr_assert_arr_eq(whole.made, left.made, sizeof whole.made);
        cr_assert(whole.first_function == left.first_function && whole.last_frame == left.last_frame);
        cr_assert(recurses ? folded->len <= path->len : path->len <= functions && folded->len == path->len);
    }
    recursion_destroy(recursion);
}

typedef struct {
    ProfileId rows, samples;
    uint64_t weight_ns, marked_ns;
} Kept;

/* One sample in four is three times as heavy, and marked by its thread. */
static Kept keep_samples(guint functions, guint count)
{
    g_autoptr(ProfileBuilder) builder = profile_builder_create();
    StackBudget *budget = stack_budget_create(builder);
    g_random_set_seed(1);
    for (guint i = 0; i < count; i++) {
        draw_path(functions, g_rand_int_range(draws, 100, 150));
        stack_budget_add_sample(budget, (SampleRow){.thread = i % 4 == 0, .weight_ns = i % 4 ? 1 : 3}, path);
    }
    stack_budget_destroy(budget);
    g_autoptr(Profile) batch = profile_builder_take_batch(builder);
    Kept kept = {profile_count(batch, TABLE_STACK), profile_count(batch, TABLE_SAMPLE), 0, 0};
    PROFILE_FOR_EACH (SampleRow, sample, batch, TABLE_SAMPLE) {
        kept.weight_ns += sample->weight_ns;
        kept.marked_ns += sample->thread * sample->weight_ns;
    }
    return kept;
}

Test(stack_budget, a_recursion_among_few_functions_stops_adding_rows_and_keeps_every_sample)
{
    Kept kept = keep_samples(2, 10000);
    cr_expect(kept.rows >= FOLD_FROM_ROWS && kept.rows < FOLD_FROM_ROWS + 1000, "%u rows", kept.rows);
    cr_expect_eq(kept.samples, 10000);
}

Test(stack_budget, one_among_many_is_thinned_and_keeps_its_time_and_shares)
{
    Kept kept = keep_samples(100, 20000);
    cr_expect_lt(kept.rows, THIN_FROM_ROWS + 5 * ROWS_PER_HALVING);
    cr_expect_eq(kept.weight_ns, 30000);
    cr_expect_float_eq(kept.marked_ns / 30000.0, 0.5, 0.05);
}

Test(stack_budget, thinning_keeps_metrics_apart)
{
    g_autoptr(ProfileBuilder) builder = profile_builder_create();
    StackBudget *budget = stack_budget_create(builder);
    for (guint i = 0; i < 9000; i++) {
        draw_path(100, 120);
        stack_budget_add_sample(budget, (SampleRow){.metric = i % 2, .value = i % 2 ? 7 : 1000000}, path);
    }
    stack_budget_destroy(budget);
    g_autoptr(Profile) batch = profile_builder_take_batch(builder);
    uint64_t sums[2] = {0};
    PROFILE_FOR_EACH (SampleRow, sample, batch, TABLE_SAMPLE)
        sums[sample->metric] += sample->value;
    cr_expect_lt(profile_count(batch, TABLE_SAMPLE), 9000);
    cr_expect_eq(sums[0], UINT64_C(4500000000));
    cr_expect_eq(sums[1], 4500 * 7);
}
