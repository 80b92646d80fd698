#include "report/passes/openmp.h"

#include "report/passes/openmp_openers.h"

enum {
    /* A worker's opener may itself be a worker, and so on. The limit also ends a cycle of openers. */
    MAX_OPENER_CHAIN = 8,
    /* Each pair of an opener's and a worker's stack adds rows, so a hostile profile could ask for their product. */
    SPARE_GRAFTS = 1 << 20,
    GRAFTS_PER_SAMPLE = 8,
    NOTABLE_PERCENT = 5,
};

typedef struct {
    Profile *profile;
    OpenmpShapes *shapes;
    OpenmpFolder *folder;
    OpenmpOpeners *openers;
} Join;

static ProfileId graft(const Join *join, ProfileId site, ProfileId folded, ProfileId stack)
{
    bool is_task = openmp_shapes_outermost_stay(join->shapes, stack)->body_is_task;
    return site ? openmp_folder_graft(join->folder, site, folded, is_task) : folded;
}

/* The site beneath which a sample belongs; 0 if the sample is not a worker's, or no site was found. */
static ProfileId find_site(const Join *join, ProfileId sample)
{
    OpenmpOrigin chain[MAX_OPENER_CHAIN];
    int length = 0;
    for (; sample && length < MAX_OPENER_CHAIN; sample = chain[length++].opener)
        chain[length] = openmp_openers_of_sample(join->openers, sample);
    ProfileId site = 0;
    while (length-- > 0) {
        const SampleRow *opener = site ? profile_row(join->profile, TABLE_SAMPLE, chain[length].opener) : NULL;
        site = opener && chain[length].site ? graft(join, site, chain[length].site, opener->stack) : chain[length].site;
    }
    return site;
}

static void add_notice(Profile *profile, const char *text)
{
    NoticeRow row = {.id = profile_count(profile, TABLE_NOTICE) + 1, .text = text};
    g_array_append_val(profile->tables[TABLE_NOTICE], row);
}

static void join_samples(const Join *join)
{
    Profile *profile = join->profile;
    g_autofree ProfileId *stacks = g_new0(ProfileId, profile_count(profile, TABLE_SAMPLE) + 1);
    uint64_t all_ns = 0, unjoined_ns = 0, contested_ns = 0, guessed_ns = 0;
    PROFILE_FOR_EACH (SampleRow, sample, profile, TABLE_SAMPLE) {
        ProfileId site = find_site(join, sample->id);
        stacks[sample->id] = graft(join, site, openmp_folder_stack(join->folder, sample->stack), sample->stack);

        const OpenmpShape *shape = &join->shapes->stacks[sample->stack];
        OpenmpOrigin origin = openmp_openers_of_sample(join->openers, sample->id);
        uint64_t ns = sample->metric || shape->waiting || (sample->flags & SAMPLE_BLOCKED) ? 0 : sample->weight_ns;
        all_ns += ns;
        unjoined_ns += shape->in_worker && shape->has_called_back && !site ? ns : 0;
        guessed_ns += origin.guessed ? ns : 0;
        contested_ns += origin.contested ? ns : 0;
    }
    for (ProfileId id = 1; id <= profile_count(profile, TABLE_SAMPLE); id++)
        ((SampleRow *)profile_row(profile, TABLE_SAMPLE, id))->stack = stacks[id];

    const RunRow *run = profile_run(profile);
    if (unjoined_ns > all_ns / 100 * NOTABLE_PERCENT && !run->blocked_sampled)
        add_notice(profile, "Some OpenMP work is under <OpenMP worker>, because the thread that opened its "
                            "region was too seldom seen there: record with --wall, or set OMP_WAIT_POLICY=active.");
    if (guessed_ns > all_ns / 100 * NOTABLE_PERCENT && !run->blocked_sampled)
        add_notice(profile, "An OpenMP region is brief and the thread that opens it sleeps through much of it, so its "
                            "callers' shares of the workers' time may be wrong: record with --wall, or set "
                            "OMP_WAIT_POLICY=active.");
    if (contested_ns > all_ns / 100 * NOTABLE_PERCENT)
        add_notice(profile, "Several threads had one OpenMP region open at once, so its workers' time is shared "
                            "evenly among their call paths, as if their teams were of one size.");
}

static void join_call(const Join *join, ProfileId thread, ProfileId *stack)
{
    ProfileId site = openmp_openers_only_site(join->openers, thread, *stack);
    *stack = graft(join, site, openmp_folder_stack(join->folder, *stack), *stack);
}

#define JOIN_CALLS(join, Type, table)                                                                                  \
    PROFILE_FOR_EACH (Type, row, (join)->profile, table)                                                               \
    join_call(join, row->thread, (ProfileId *)&row->stack)

void openmp_join_workers(Profile *profile)
{
    if (!openmp_code_is_in(profile))
        return;
    g_autoptr(Pool) pool = pool_create();
    StackEditor *editor = stack_editor_create(pool, profile);
    OpenmpLabelFrames labels;
    labels.wait = stack_editor_label(editor, LABEL_OPENMP_WAIT);
    labels.runtime = stack_editor_label(editor, LABEL_OPENMP_RUNTIME);
    labels.worker = stack_editor_label(editor, LABEL_OPENMP_WORKER);
    uint64_t max_grafts = SPARE_GRAFTS + profile_count(profile, TABLE_STACK) +
                          (uint64_t)GRAFTS_PER_SAMPLE * profile_count(profile, TABLE_SAMPLE);

    OpenmpCode *code = openmp_code_create(pool, profile);
    Join join = {.profile = profile, .shapes = openmp_shapes_create(pool, profile, code, editor)};
    join.folder = openmp_folder_create(pool, editor, join.shapes, labels, max_grafts);
    join.openers = openmp_openers_find(pool, profile, join.shapes, join.folder);
    join_samples(&join);
    JOIN_CALLS(&join, OperationTotalRow, TABLE_OPERATION_TOTAL);
    JOIN_CALLS(&join, OperationRow, TABLE_OPERATION);
    JOIN_CALLS(&join, WaitRow, TABLE_WAIT);
}
