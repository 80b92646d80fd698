#include "gpu/timeline/launch_totals.h"

#include "gpu/timeline/span_queue.h"

enum { PENDING_CALLS = 1 << 19 };

/* How far a device's times may be from the host's, and a wait's return from the end of its operation. */
enum { CLOCK_DOUBT_NS = 100000 };
enum { KEPT_CANDIDATES = 8 };

typedef struct {
    uint64_t end_ns; /* 0 in a free place. */
    ProfileId thread, stack;
} Candidate;

/* Of the operations that have been launched and not waited for, those that end last. */
typedef struct {
    Candidate each[KEPT_CANDIDATES];
} Candidates;

struct LaunchTotals {
    ProfileBuilder *builder;
    GHashTable *by_stack;        /* -> LaunchTotalRow */
    GArray *threads, *processes; /* Candidates, by row. */
    /* Operations and waits, keyed by twice the call's time, plus 1 for a wait so that it follows its own launch. */
    SpanQueue *calls;
};

LaunchTotals *launch_totals_create(ProfileBuilder *builder)
{
    LaunchTotals *totals = g_new(LaunchTotals, 1);
    *totals = (LaunchTotals){builder, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                             g_array_new(FALSE, TRUE, sizeof(Candidates)), g_array_new(FALSE, TRUE, sizeof(Candidates)),
                             span_queue_create(PENDING_CALLS)};
    return totals;
}

void launch_totals_destroy(LaunchTotals *totals)
{
    if (!totals)
        return;
    g_hash_table_unref(totals->by_stack);
    g_array_unref(totals->threads);
    g_array_unref(totals->processes);
    span_queue_destroy(totals->calls);
    g_free(totals);
}

static LaunchTotalRow *row_of(LaunchTotals *totals, ProfileId stack)
{
    LaunchTotalRow *row = g_hash_table_lookup(totals->by_stack, NUMBER_KEY(stack));
    if (!row) {
        row = g_memdup2(&(LaunchTotalRow){.stack = stack}, sizeof *row);
        g_hash_table_insert(totals->by_stack, NUMBER_KEY(stack), row);
    }
    return row;
}

static Candidates *candidates_at(GArray *all, ProfileId id)
{
    if (id >= all->len)
        g_array_set_size(all, id + 1);
    return &g_array_index(all, Candidates, id);
}

static Candidates *of_process(LaunchTotals *totals, ProfileId thread)
{
    const ThreadRow *row = profile_builder_row(totals->builder, TABLE_THREAD, thread);
    return candidates_at(totals->processes, row->process);
}

static void offer(Candidates *candidates, const Span *operation)
{
    Candidate *soonest = candidates->each;
    for (Candidate *other = soonest; other < candidates->each + KEPT_CANDIDATES; other++)
        soonest = other->end_ns < soonest->end_ns ? other : soonest;
    *soonest = (Candidate){operation->end_ns, operation->thread, operation->stack};
}

static void count_operation(LaunchTotals *totals, const Span *operation)
{
    offer(candidates_at(totals->threads, operation->thread), operation);
    offer(of_process(totals, operation->thread), operation);
}

/* Removes the candidates that end by `end_ns`. Returns the last to end, leaving out the thread `except`; or zeros. */
static Candidate take_ended(Candidates *candidates, uint64_t end_ns, ProfileId except)
{
    Candidate last = {0};
    for (Candidate *one = candidates->each; one < candidates->each + KEPT_CANDIDATES; one++) {
        if (one->end_ns > end_ns)
            continue;
        last = one->end_ns > last.end_ns && one->thread != except ? *one : last;
        *one = (Candidate){0};
    }
    return last;
}

static void count_wait(LaunchTotals *totals, const Span *wait)
{
    Candidates *own = candidates_at(totals->threads, wait->thread);
    /* A blocking copy is a launch and a wait in one call, and it also waits for what was launched before it. */
    for (Candidate *one = own->each; wait->stack && one < own->each + KEPT_CANDIDATES; one++) {
        if (one->stack == wait->stack) {
            row_of(totals, one->stack)->waited++;
            *one = (Candidate){0};
        }
    }
    Candidate last = take_ended(own, wait->end_ns + CLOCK_DOUBT_NS, 0);
    Candidate other = take_ended(of_process(totals, wait->thread), wait->end_ns + CLOCK_DOUBT_NS, wait->thread);
    /* Another thread's work may end within the wait by chance, so it counts only if it ends well after this thread's
     * work. */
    if (other.end_ns > last.end_ns + CLOCK_DOUBT_NS)
        last = other.end_ns > wait->start_ns / 2 ? other : (Candidate){0};
    if (last.end_ns)
        row_of(totals, last.stack)->waited++;
}

static void count_calls(LaunchTotals *totals, size_t most)
{
    for (Span call; most-- > 0 && span_queue_take(totals->calls, UINT64_MAX, &call);)
        (call.start_ns % 2 ? count_wait : count_operation)(totals, &call);
}

static void add_call(LaunchTotals *totals, Span call)
{
    span_queue_add(totals->calls, call);
    if (span_queue_is_full(totals->calls))
        count_calls(totals, SPAN_QUEUE_BATCH);
}

void launch_totals_add_launch(LaunchTotals *totals, ProfileId stack)
{
    row_of(totals, stack)->count++;
}

void launch_totals_add_operation(LaunchTotals *totals, const OperationRow *operation)
{
    if (operation->thread)
        add_call(totals, (Span){2 * operation->launch_ns, operation->end_ns, .thread = operation->thread,
                                .stack = operation->stack});
}

void launch_totals_add_wait(LaunchTotals *totals, const WaitRow *wait)
{
    add_call(totals, (Span){2 * wait->start_ns + 1, wait->end_ns, .thread = wait->thread, .stack = wait->stack});
}

void launch_totals_add_idle(LaunchTotals *totals, ProfileId stack, uint64_t ns)
{
    row_of(totals, stack)->idle_ns += ns;
}

void launch_totals_finish(LaunchTotals *totals)
{
    count_calls(totals, SIZE_MAX);
    GHashTableIter iterator;
    gpointer stack, row;
    g_hash_table_iter_init(&iterator, totals->by_stack);
    while (g_hash_table_iter_next(&iterator, &stack, &row))
        if (stack)
            profile_builder_add(totals->builder, TABLE_LAUNCH_TOTAL, row);
}
