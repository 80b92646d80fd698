#include "gpu/launch_totals.h"

#include "gpu/span_queue.h"

enum { PENDING_CALLS = 1 << 19 };

/* A thread's last two launches, while no wait has followed them. */
typedef struct {
    LaunchTotalRow *last, *before;
} Unanswered;

struct LaunchTotals {
    ProfileBuilder *builder;
    GHashTable *by_stack; /* -> LaunchTotalRow */
    GArray *threads;      /* Unanswered, by row. */
    SpanQueue *calls;     /* They start at twice their time, plus one for a wait: it follows its own call's launch. */
};

LaunchTotals *launch_totals_create(ProfileBuilder *builder)
{
    LaunchTotals *totals = g_new(LaunchTotals, 1);
    *totals = (LaunchTotals){builder, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                             g_array_new(FALSE, TRUE, sizeof(Unanswered)), span_queue_create(PENDING_CALLS)};
    return totals;
}

void launch_totals_destroy(LaunchTotals *totals)
{
    if (!totals)
        return;
    g_hash_table_unref(totals->by_stack);
    g_array_unref(totals->threads);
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

static Unanswered *launches_of(LaunchTotals *totals, ProfileId thread)
{
    if (thread >= totals->threads->len)
        g_array_set_size(totals->threads, thread + 1);
    return &g_array_index(totals->threads, Unanswered, thread);
}

static void count_launch(LaunchTotals *totals, ProfileId thread, ProfileId stack)
{
    Unanswered *launches = launches_of(totals, thread);
    *launches = (Unanswered){row_of(totals, stack), launches->last};
    launches->last->count++;
}

static void count_wait(LaunchTotals *totals, ProfileId thread, ProfileId stack)
{
    Unanswered *launches = launches_of(totals, thread);
    if (launches->last)
        launches->last->waited++;
    /* A blocking copy is a launch and a wait in one call, and so a wait right after the launch before it. */
    if (launches->last && launches->last->stack == stack && launches->before)
        launches->before->waited++;
    *launches = (Unanswered){0};
}

static void count_calls(LaunchTotals *totals, size_t most)
{
    for (Span call; most-- > 0 && span_queue_take(totals->calls, UINT64_MAX, &call);)
        (call.start_ns % 2 ? count_wait : count_launch)(totals, call.thread, call.stack);
}

static void add_call(LaunchTotals *totals, Span call)
{
    span_queue_add(totals->calls, call);
    if (span_queue_is_full(totals->calls))
        count_calls(totals, SPAN_QUEUE_BATCH);
}

void launch_totals_add_launch(LaunchTotals *totals, ProfileId thread, ProfileId stack, uint64_t time_ns)
{
    add_call(totals, (Span){.start_ns = 2 * time_ns, .thread = thread, .stack = stack});
}

void launch_totals_add_wait(LaunchTotals *totals, ProfileId thread, ProfileId stack, uint64_t start_ns)
{
    add_call(totals, (Span){.start_ns = 2 * start_ns + 1, .thread = thread, .stack = stack});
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
