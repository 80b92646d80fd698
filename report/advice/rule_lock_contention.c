/* The finding that threads wait for a lock which another holds. It needs --wall. */
#include "base/text/figure.h"
#include "base/text/name_lists.h"
#include "profile/ending.h"
#include "report/advice/host_rule.h"
#include "report/code/lock_code.h"

typedef struct {
    const Function *label;
    HostLines waiters;
} Contended;

typedef struct {
    HostCost *cost;       /* Of all locks, since many may each hold the program up a little. */
    GHashTable *by_label; /* Function -> Contended */
    GPtrArray *locks;
    double held_up_ns; /* The work of the threads that wait. */
} State;

/* Threads whose work is less than this share of the run hold nothing up by waiting, as one that prints progress. */
static const double LEAST_WORKING_SHARE = 0.02;

static Contended *contended_of(State *state, const HostInput *input, Label label)
{
    if (!state->cost)
        *state = (State){host_cost_create(input->clock), pool_number_table(input->pool), pool_pointers(input->pool), 0};
    const Function *row = function_table_label_with(input->table, label);
    Contended *lock = g_hash_table_lookup(state->by_label, row);
    if (!lock) {
        lock = POOL_NEW(input->pool, Contended, 1);
        lock->label = row;
        g_hash_table_insert(state->by_label, (gpointer)row, lock);
        g_ptr_array_add(state->locks, lock);
    }
    return lock;
}

static Label label_of(const Profile *profile, const SampleRow *sample)
{
    return profile_frame_module(profile, profile_stack(profile, sample->stack)->frame)->label;
}

/* By stack: the function in which the user's code begins. Threads that begin alike are judged together, since an unfair
 * lock can keep one of them from all its work. */
static const ProfileId *find_starts(const HostInput *input)
{
    const Profile *profile = input->profile;
    ProfileId *starts = POOL_NEW(input->scratch, ProfileId, profile_count(profile, TABLE_STACK) + 1);
    PROFILE_FOR_EACH (StackRow, stack, profile, TABLE_STACK)
        starts[stack->id] = input->has_users_code[stack->caller]
                                ? starts[stack->caller]
                                : profile_frame_outermost(profile, stack->frame)->function;
    return starts;
}

/* By start. Reading and writing are work, but sleeping and waiting for events are not. */
static double *sum_work(const HostInput *input, const ProfileId *starts)
{
    double *work_ns = POOL_NEW(input->scratch, double, profile_count(input->profile, TABLE_FUNCTION) + 1);
    ARRAY_FOR_EACH (const SampleRow, sample, input->samples) {
        const char *call = label_of(input->profile, sample).argument;
        if (input->spinning[sample->stack])
            continue;
        if (!(sample->flags & SAMPLE_BLOCKED))
            work_ns[starts[sample->stack]] += (double)sample->weight_ns * host_clock_stretch(input->clock);
        else if (!call || !has_any_part(call, LIST(FUTEX_CALL, "sleep", "poll", "select")))
            work_ns[starts[sample->stack]] += (double)sample->weight_ns;
    }
    return work_ns;
}

static void add(void *data, const HostInput *input)
{
    State *state = data;
    const RunRow *run = profile_run(input->profile);
    if (!run->blocked_sampled)
        return;
    const ProfileId *starts = find_starts(input);
    const double *work_ns = sum_work(input, starts);
    bool *has_waited = POOL_NEW(input->scratch, bool, profile_count(input->profile, TABLE_FUNCTION) + 1);
    ARRAY_FOR_EACH (const SampleRow, sample, input->samples) {
        Label label = label_of(input->profile, sample);
        ProfileId start = starts[sample->stack];
        if (!(sample->flags & SAMPLE_BLOCKED) || input->spinning[sample->stack] ||
            !lock_kind_excludes(lock_of_label(label).kind) ||
            work_ns[start] < LEAST_WORKING_SHARE * (double)run_wall_ns(run) ||
            !host_lines_add(&contended_of(state, input, label)->waiters, input, sample))
            continue;
        host_cost_add(state->cost, sample);
        state->held_up_ns += has_waited[start] ? 0 : work_ns[start];
        has_waited[start] = true;
    }
}

static uint64_t waited_ns(const Contended *lock)
{
    return lock && lock->waiters.cost ? host_cost_ns(lock->waiters.cost) : 0;
}

static char *describe_lock(Lock lock)
{
    if (lock.kind == LOCK_GIL)
        return g_strdup("the GIL");
    if (lock.kind == LOCK_INTERNAL)
        return g_strdup_printf("a lock in %s", lock.name ? lock.name : "the C library");
    return lock.name ? g_strdup_printf("the %s %s", lock_kind_name(lock.kind), lock.name)
                     : g_strdup(lock.kind == LOCK_MUTEX ? "a mutex" : "an rwlock");
}

static const char *remedy_for(LockKind kind)
{
    if (kind == LOCK_GIL)
        return "Only one thread runs Python at a time: use processes, code that releases the GIL, or a free-threaded "
               "build.";
    return kind == LOCK_INTERNAL ? "Give each thread its own state or buffer, as with rand_r, or call it less often."
                                 : "Hold it for less time, divide the data among several, or give each thread its own.";
}

static void judge_contention(void *data, HostJudge *judge)
{
    const State *state = data;
    const Contended *worst = NULL;
    for (guint i = 0; state->locks && i < state->locks->len; i++)
        worst = waited_ns(state->locks->pdata[i]) > waited_ns(worst) ? state->locks->pdata[i] : worst;
    uint64_t function_ns;
    const HostLine *line = worst ? host_lines_worst(&worst->waiters, &function_ns) : NULL;
    /* All that can be gained is to do the waiters' work beside the holder's. */
    Saving saving = host_saving(judge, state->cost);
    saving = (Saving){MIN(saving.likely_ns, state->held_up_ns), MIN(saving.most_ns, state->held_up_ns)};
    Finding *finding = line ? host_judge_add(judge, "lock_contention", saving, line->at, FROM_WAITING) : NULL;
    if (!finding)
        return;
    Lock lock = lock_of_label(worst->label->label);
    g_autofree char *what = describe_lock(lock);
    uint64_t all_ns = host_cost_ns(state->cost);
    finding->title = g_strdup_printf("%s waits for %s", line->at.function->name, what);
    finding->evidence =
        g_strdup_printf("Threads are blocked on locks for %.2f s in all, %.0f%% of that in this function on this lock.",
                        all_ns / 1e9, percent(function_ns, all_ns));
    finding->remedy = g_strdup(remedy_for(lock.kind));
}

const HostRule LOCK_CONTENTION_RULE = {sizeof(State), add, judge_contention};
