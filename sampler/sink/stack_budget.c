#include "sampler/sink/stack_budget.h"

enum { MAX_HALVINGS = 30 };

/* The sample that stands for `passed` samples of its metric, with all their value. */
typedef struct {
    SampleRow row;
    GArray *path;
    guint passed;
} Chosen;

struct StackBudget {
    ProfileBuilder *builder;
    Recursion *recursion;
    GArray *folded;
    GArray *steps; /* The rows of the stack that was last looked up, outermost first. */
    bool has_folded;
    Chosen chosen[MAX_METRICS + 1];
};

StackBudget *stack_budget_create(ProfileBuilder *builder)
{
    StackBudget *budget = g_new0(StackBudget, 1);
    budget->builder = builder;
    budget->recursion = recursion_create();
    budget->folded = g_array_new(FALSE, FALSE, sizeof(PathFrame));
    budget->steps = g_array_new(FALSE, TRUE, sizeof(StackRow));
    return budget;
}

typedef ProfileId StackFinder(ProfileBuilder *builder, ProfileId caller, ProfileId frame);

/* 0 if `find` gives 0. Most samples share their outer frames with the last sample, which saves looking them up. */
static ProfileId look_up(StackBudget *budget, const GArray *path, StackFinder *find)
{
    ProfileId stack = 0;
    if (budget->steps->len < path->len)
        g_array_set_size(budget->steps, path->len);
    for (guint i = 0; i < path->len; i++) {
        StackRow *step = &g_array_index(budget->steps, StackRow, i);
        ProfileId frame = g_array_index(path, PathFrame, i).frame;
        if (!step->id || step->caller != stack || step->frame != frame)
            *step = (StackRow){find(budget->builder, stack, frame), stack, frame};
        if (!(stack = step->id))
            break;
    }
    return stack;
}

/* The folded path if `path` has a recursion that is to be folded, else NULL. */
static const GArray *fold(StackBudget *budget, const GArray *path)
{
    if (profile_builder_count(budget->builder, TABLE_STACK) < FOLD_FROM_ROWS ||
        !recursion_fold(budget->recursion, path, budget->folded))
        return NULL;
    if (!budget->has_folded)
        profile_builder_notice(budget->builder,
                               "Past %d,000 distinct call paths, recursion was folded: times and arcs are right, but "
                               "trees do not show the depth or order of the calls within a recursion.",
                               FOLD_FROM_ROWS / 1000);
    budget->has_folded = true;
    return budget->folded;
}

ProfileId stack_budget_intern(StackBudget *budget, const GArray *path)
{
    const GArray *folded = fold(budget, path);
    return look_up(budget, folded ? folded : path, profile_builder_stack);
}

static void add_chosen(StackBudget *budget, Chosen *chosen)
{
    chosen->row.stack = look_up(budget, chosen->path, profile_builder_stack);
    profile_builder_add(budget->builder, TABLE_SAMPLE, &chosen->row);
    if (chosen->passed > 1)
        profile_builder_notice(budget->builder,
                               "Past %d,000 distinct call paths, ever fewer samples of new recursive paths were kept, "
                               "each with the time of the rest, so shares are less precise.",
                               THIN_FROM_ROWS / 1000);
    chosen->row.value = chosen->passed = 0;
}

/* Each sample's chance of being kept is its share of the value, so nothing is lost and no share is biased. */
static void thin(StackBudget *budget, SampleRow row, const GArray *path, guint halvings)
{
    Chosen *chosen = &budget->chosen[row.metric];
    if (!chosen->path)
        chosen->path = g_array_new(FALSE, FALSE, sizeof(PathFrame));
    uint64_t value = chosen->row.value + row.value;
    if (g_random_double() * value <= row.value) {
        chosen->row = row;
        g_array_append_vals(g_array_set_size(chosen->path, 0), path->data, path->len);
    }
    chosen->row.value = value;
    if (++chosen->passed >> MIN(halvings, MAX_HALVINGS))
        add_chosen(budget, chosen);
}

void stack_budget_add_sample(StackBudget *budget, SampleRow row, const GArray *path)
{
    const GArray *folded = fold(budget, path);
    ProfileId rows = profile_builder_count(budget->builder, TABLE_STACK);
    bool is_rationed = folded && rows >= THIN_FROM_ROWS;
    row.stack =
        look_up(budget, folded ? folded : path, is_rationed ? profile_builder_find_stack : profile_builder_stack);
    if (is_rationed && !row.stack)
        thin(budget, row, folded, 1 + (rows - THIN_FROM_ROWS) / ROWS_PER_HALVING);
    else
        profile_builder_add(budget->builder, TABLE_SAMPLE, &row);
}

void stack_budget_destroy(StackBudget *budget)
{
    for (Chosen *chosen = budget->chosen; chosen <= budget->chosen + MAX_METRICS; chosen++) {
        if (chosen->passed)
            add_chosen(budget, chosen);
        g_clear_pointer(&chosen->path, g_array_unref);
    }
    recursion_destroy(budget->recursion);
    g_array_unref(budget->folded);
    g_array_unref(budget->steps);
    g_free(budget);
}
