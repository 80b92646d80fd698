#include "sampler/blocked_time.h"

#include <errno.h>

#include "base/system/clock.h"
#include "base/system/proc_files.h"
#include "sampler/process/ptrace_permission.h"
#include "sampler/process/system_call_names.h"
#include "sampler/sink/proc_maps.h"

enum {
    COST_FACTOR = 10,   /* Looks are spaced out so that they take at most a core divided by this. */
    ROW_INTERVALS = 20, /* A thread that stays blocked gets a row for so many looks. */
    MAX_OWED_INTERVALS = 8,
    SYSCALL_ARGUMENTS = 6,
};

typedef struct {
    ProcSchedule schedule; /* As of `seen_ns`, when the thread was new or last seen blocked. */
    uint64_t seen_ns, listed_ns;
    SampleRow row;    /* The stack that it was blocked in, with the weight that is not yet in the profile. */
    uint64_t tail_ns; /* Blocked time after `seen_ns`, which is added if the thread is not seen blocked again. */
    uint64_t late_ns; /* How long after `seen_ns` the look reached this thread. */
} WatchedThread;

struct BlockedTime {
    SampleSink *sink;
    SampleSource *source;
    GHashTable *threads; /* tid -> WatchedThread */
    GArray *listed;
    uint64_t looked_ns, due_ns, interval_ns;
};

BlockedTime *blocked_time_create(SampleSink *sink, SampleSource *source)
{
    BlockedTime *blocked = g_new(BlockedTime, 1);
    *blocked = (BlockedTime){.sink = sink,
                             .source = source,
                             .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                             .listed = g_array_new(FALSE, FALSE, sizeof(ThreadMoment)),
                             .interval_ns = BLOCKED_LOOK_NS};
    profile_builder_run(sample_sink_builder(sink))->blocked_sampled = true;
    return blocked;
}

static void write_row(const BlockedTime *blocked, WatchedThread *thread)
{
    if (thread->row.weight_ns)
        profile_builder_add(sample_sink_builder(blocked->sink), TABLE_SAMPLE, &thread->row);
    thread->row.weight_ns = 0;
}

static gboolean forget_if_gone(G_GNUC_UNUSED gpointer tid, gpointer data, gpointer context)
{
    const BlockedTime *blocked = context;
    WatchedThread *thread = data;
    if (thread->listed_ns == blocked->looked_ns)
        return FALSE;
    thread->row.weight_ns += thread->tail_ns;
    thread->row.time_ns += thread->tail_ns / 2;
    write_row(blocked, thread);
    return TRUE;
}

void blocked_time_destroy(BlockedTime *blocked)
{
    if (!blocked)
        return;
    blocked->looked_ns = 0;
    g_hash_table_foreach_remove(blocked->threads, forget_if_gone, blocked);
    g_hash_table_unref(blocked->threads);
    g_array_unref(blocked->listed);
    g_free(blocked);
}

typedef struct {
    int64_t syscall; /* Negative outside a system call, as in a page fault. */
    uint64_t arguments[SYSCALL_ARGUMENTS];
    Registers registers;
} BlockedState;

static bool read_schedule(ThreadMoment moment, ProcSchedule *schedule)
{
    ProcReader reader = proc_reader(moment.pid, moment.tid, false);
    return proc_reader_schedule(&reader, schedule);
}

/* A thread whose /proc/PID/syscall cannot be read still shows its state. */
static bool is_blocked_out_of_sight(const BlockedTime *blocked, ThreadMoment moment, int reason)
{
    ProcStat stat;
    if (!proc_read_stat(moment.pid, moment.tid, &stat) || !strchr("SDT", stat.state))
        return false;
    g_autofree char *why = reason == ENOENT ? g_strdup("this kernel has no /proc/PID/syscall")
                                            : ptrace_explain_refusal(moment.pid, moment.pid, EPERM);
    profile_builder_notice(sample_sink_builder(blocked->sink), "Some blocked time has no stack: %s.", why);
    return true;
}

static bool read_state(const BlockedTime *blocked, ThreadMoment moment, BlockedState *state)
{
    g_autoptr(GString) text = proc_read(moment.pid, moment.tid, "syscall");
    *state = (BlockedState){.syscall = -1};
    if (!text)
        return is_blocked_out_of_sight(blocked, moment, errno);
    char *next;
    state->syscall = g_ascii_strtoll(text->str, &next, 10);
    for (int i = 0; state->syscall >= 0 && i < SYSCALL_ARGUMENTS; i++)
        state->arguments[i] = g_ascii_strtoull(next, &next, 16);
    state->registers.values[REGISTER_SP] = g_ascii_strtoull(next, &next, 16);
    state->registers.values[REGISTER_PC] = g_ascii_strtoull(next, &next, 16);
    /* A thread that the sampler holds would be running otherwise, though it may be leaving a system call. */
    if (blocked->source->holds && blocked->source->holds(blocked->source, moment))
        return false;
    /* The file has no PC for "running", or for a thread that has ended. */
    return state->registers.values[REGISTER_PC] != 0;
}

/* False unless the thread is blocked, and stays so while its stack is read. */
static bool find_place(const BlockedTime *blocked, ThreadMoment moment, const ProcSchedule *before, SampleRow *row)
{
    BlockedState state;
    ProcSchedule after;
    if (!read_state(blocked, moment, &state))
        return false;
    uint64_t sp = state.registers.values[REGISTER_SP];
    RawSample sample = {moment, sp ? &state.registers : NULL, .is_32_bit = sp && sp <= UINT32_MAX && sp >> 31,
                        .held = true};
    if (sample_sink_unwind(blocked->sink, &sample) == STACK_TRUNCATED && blocked->source->find_threads &&
        proc_send_mappings(blocked->sink, moment.pid, moment.tid))
        sample_sink_unwind(blocked->sink, &sample);
    if (!read_schedule(moment, &after) || after.turns != before->turns)
        return false;

    const char *name = sample.is_32_bit ? NULL : system_call_name(state.syscall);
    *row = sample_sink_blocked_row(blocked->sink, moment, name,
                                   (FutexCall){state.arguments[0], state.arguments[1], state.arguments[2]});
    return true;
}

/* The time since the thread was last seen, less its CPU and queue time. Time that a hypervisor stole is in the
 * remainder too, hence the limit. */
static uint64_t blocked_since_seen(const BlockedTime *blocked, const WatchedThread *thread, const ProcSchedule *now,
                                   uint64_t now_ns)
{
    uint64_t since_look_ns = now_ns - blocked->looked_ns;
    if (!now->turns)
        return since_look_ns;
    int64_t left_ns = (now_ns - thread->seen_ns) - (now->cpu_ns - thread->schedule.cpu_ns) -
                      (now->queued_ns - thread->schedule.queued_ns);
    return MIN((uint64_t)MAX(left_ns, 0), since_look_ns + MAX_OWED_INTERVALS * blocked->interval_ns);
}

static void look_at(BlockedTime *blocked, ThreadMoment moment)
{
    ProcSchedule schedule;
    if (!read_schedule(moment, &schedule))
        return;
    WatchedThread *thread = g_hash_table_lookup(blocked->threads, NUMBER_KEY(moment.tid));
    bool is_new = !thread;
    if (is_new) {
        thread = g_new(WatchedThread, 1);
        *thread = (WatchedThread){.schedule = schedule, .seen_ns = moment.time_ns};
        g_hash_table_insert(blocked->threads, NUMBER_KEY(moment.tid), thread);
    }
    thread->listed_ns = moment.time_ns;

    SampleRow row = thread->row;
    BlockedState state;
    bool has_not_run = row.stack && schedule.turns && schedule.turns == thread->schedule.turns;
    if (has_not_run ? !read_state(blocked, moment, &state) : !find_place(blocked, moment, &schedule, &row))
        return;
    row.flags = sample_sink_flags(blocked->sink, moment) | SAMPLE_BLOCKED;
    if (row.stack != thread->row.stack || row.flags != thread->row.flags ||
        thread->row.weight_ns >= ROW_INTERVALS * blocked->interval_ns)
        write_row(blocked, thread);
    row.weight_ns = is_new ? (moment.time_ns - blocked->looked_ns) / 2
                           : thread->row.weight_ns + blocked_since_seen(blocked, thread, &schedule, moment.time_ns);
    row.time_ns = moment.time_ns - row.weight_ns / 2;
    *thread =
        (WatchedThread){schedule, moment.time_ns, moment.time_ns, row, 0, clock_ns(CLOCK_MONOTONIC) - moment.time_ns};
}

/* The scheduler's accounts cover a thread's life between its first and last sightings. Each of these two also stands
 * for half the gap on its far side, which on average makes up for both ends and for the threads that no look sees. */
static void look(BlockedTime *blocked, uint64_t now_ns, uint64_t tail_ns)
{
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, blocked->threads);
    for (WatchedThread *thread; g_hash_table_iter_next(&threads, NULL, (gpointer *)&thread);)
        if (thread->row.stack && thread->seen_ns == blocked->looked_ns)
            thread->tail_ns = MIN(tail_ns + thread->late_ns, now_ns - blocked->looked_ns);
    if (blocked->source->find_threads)
        blocked->source->find_threads(blocked->source);
    process_table_list_threads(sample_sink_processes(blocked->sink), blocked->listed);
    for (guint i = 0; i < blocked->listed->len; i++) {
        ThreadMoment *moment = &g_array_index(blocked->listed, ThreadMoment, i);
        moment->time_ns = now_ns;
        look_at(blocked, *moment);
    }
    blocked->looked_ns = now_ns;
    g_hash_table_foreach_remove(blocked->threads, forget_if_gone, blocked);
}

/* No later look shares the last gap. */
void blocked_time_finish(BlockedTime *blocked, uint64_t end_ns)
{
    if (blocked->looked_ns && end_ns > blocked->looked_ns)
        look(blocked, end_ns, end_ns - blocked->looked_ns);
}

uint64_t blocked_time_poll(BlockedTime *blocked, uint64_t now_ns)
{
    if (now_ns < blocked->due_ns)
        return blocked->due_ns;
    uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    blocked->looked_ns = blocked->looked_ns ? blocked->looked_ns : now_ns;
    look(blocked, now_ns, (now_ns - blocked->looked_ns) / 2);

    /* Smoothed, since the first look at a binary is slow; and at random, so as not to keep step with the program. */
    uint64_t affordable_ns = MAX(BLOCKED_LOOK_NS, COST_FACTOR * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns));
    blocked->interval_ns = (3 * blocked->interval_ns + affordable_ns) / 4;
    return blocked->due_ns = now_ns + (uint64_t)(blocked->interval_ns * g_random_double_range(0.3, 1.5));
}
