#include "sampler/ptrace/tree.h"

#include <errno.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "sampler/ptrace/children.h"
#include "sampler/sink/proc_maps.h"

enum { LOOKS_UNTIL_IDLE = 40, CROWD = 64, LOOKS_UNTIL_IDLE_IN_CROWD = 2, IDLE_THREADS_PER_LOOK = 8 };
enum { SEARCH_INTERVAL_NS = 100000000, MAX_OPEN_READERS = 256, DESCRIPTORS_PER_OPEN_READER = 16 };

struct ProcessTree {
    SampleSink *sink;
    SampleTarget target;
    GHashTable *processes, *by_tid;
    GPtrArray *threads;
    ChildFinder *children;
    ChildFinder *news; /* For process_tree_find_new, which keeps its own pace. */
    bool started;
    guint next_idle_thread, spare_readers;
    uint64_t look, now_ns, searched_ns;
};

/* After a failed read: whether errno says that the thread has gone. */
static bool has_gone(ProcessTree *tree)
{
    if (errno != EMFILE && errno != ENFILE)
        return errno == ENOENT || errno == ESRCH || errno == EINVAL;
    profile_builder_notice(sample_sink_builder(tree->sink),
                           "gpprof ran out of file descriptors, so some time is <unsampled>: raise ulimit -n.");
    return false;
}

static ProcReader open_reader(ProcessTree *tree, uint32_t pid, uint32_t tid)
{
    bool stays_open = tree->spare_readers > 0;
    tree->spare_readers -= stays_open;
    return proc_reader(pid, tid, stays_open);
}

static void close_reader(ProcessTree *tree, ProcReader *reader)
{
    tree->spare_readers += reader->stays_open;
    proc_reader_close(reader);
}

static void remove_process(ProcessTree *tree, TracedProcess *process)
{
    close_reader(tree, &process->reader);
    g_hash_table_remove(tree->processes, NUMBER_KEY(process->pid));
}

static void remove_thread(ProcessTree *tree, guint index)
{
    TracedThread *thread = tree->threads->pdata[index];
    TracedProcess *process = thread->process;
    close_reader(tree, &thread->reader);
    g_hash_table_remove(tree->by_tid, NUMBER_KEY(thread->tid));
    g_ptr_array_remove_index_fast(tree->threads, index);
    if (--process->thread_count == 0)
        remove_process(tree, process);
}

static ThreadMoment moment_of(const ProcessTree *tree, const TracedThread *thread)
{
    return (ThreadMoment){thread->process->pid, thread->tid, tree->now_ns};
}

static void add_thread(ProcessTree *tree, TracedProcess *process, uint32_t tid, uint32_t parent_pid)
{
    TracedThread found = {.process = process, .tid = tid, .active_look = tree->look, .has_run = true};
    if (g_hash_table_contains(tree->by_tid, NUMBER_KEY(tid)) || !proc_read_stat(process->pid, tid, &found.stat) ||
        found.stat.state == 'Z' || found.stat.state == 'X')
        return;
    found.reader = open_reader(tree, process->pid, tid);
    if (tree->target.running && !tree->started && proc_reader_schedule(&found.reader, &found.released_schedule)) {
        found.account = (TimeAccount){.cpu_ns = found.released_schedule.cpu_ns, .system_ns = found.stat.system_ns};
        found.released_ns = tree->now_ns;
    }

    TracedThread *thread = g_memdup2(&found, sizeof found);
    g_ptr_array_add(tree->threads, thread);
    g_hash_table_insert(tree->by_tid, NUMBER_KEY(tid), thread);
    process->thread_count++;
    if (parent_pid)
        sample_sink_start_thread(tree->sink, moment_of(tree, thread), parent_pid, parent_pid);
    sample_sink_name_thread(tree->sink, moment_of(tree, thread), thread->stat.name);
}

static void find_threads(ProcessTree *tree, TracedProcess *process)
{
    g_autoptr(GArray) tids = proc_id_list();
    process->may_have_new_threads = false;
    process->listed_look = tree->look;
    proc_list_threads(process->pid, tids);
    for (guint i = 0; i < tids->len; i++)
        add_thread(tree, process, g_array_index(tids, uint32_t, i), process->pid);
}

static void add_process(ProcessTree *tree, uint32_t pid)
{
    ProcStat stat;
    /* gpprof is in the tree if it was given one of its own ancestors. */
    if ((pid_t)pid == getpid() || g_hash_table_contains(tree->processes, NUMBER_KEY(pid)) ||
        !proc_read_stat(pid, pid, &stat))
        return;
    if (stat.state == 'Z' && stat.thread_count <= 1) {
        child_finder_reap(tree->children, pid, &stat);
        return;
    }
    TracedProcess *parent = g_hash_table_lookup(tree->processes, NUMBER_KEY(stat.parent_pid));
    if (parent && stat.exit_signal == 0)
        parent->helper_pid = pid;
    /* An orphan counts as the program's child. */
    uint32_t parent_pid = parent ? parent->pid : (pid_t)pid == tree->target.pid ? 0 : (uint32_t)tree->target.pid;
    TracedProcess *process = g_new(TracedProcess, 1);
    *process = (TracedProcess){.pid = pid, .reader = open_reader(tree, pid, 0), .maps_may_be_old = true};
    g_hash_table_insert(tree->processes, NUMBER_KEY(pid), process);
    process_table_get(sample_sink_processes(tree->sink), pid);
    add_thread(tree, process, pid, parent_pid);
    if (stat.thread_count > 1)
        find_threads(tree, process);
    if (!process->thread_count)
        remove_process(tree, process);
}

static void add_processes(ProcessTree *tree, GArray *pids)
{
    for (guint i = 0; i < pids->len; i++)
        add_process(tree, g_array_index(pids, uint32_t, i));
    g_array_set_size(pids, 0);
}

/* Only a thread that has run can have started another. */
static void find_children(ProcessTree *tree, bool thorough)
{
    g_autoptr(GArray) pids = proc_id_list();
    for (guint i = 0; i < tree->threads->len; i++) {
        TracedThread *thread = tree->threads->pdata[i];
        if (thread->has_run)
            child_finder_list_of_thread(tree->children, thread->process->pid, thread->tid, pids);
        thread->has_run = thread->stat.state == 'R';
        add_processes(tree, pids);
    }
    child_finder_list_others(tree->children, tree->processes, thorough, pids);
    add_processes(tree, pids);
}

/* An exec is noticed late, so the new program may have threads already. */
static void note_exec(ProcessTree *tree, const TracedProcess *process)
{
    sample_sink_exec(tree->sink, process->pid);
    for (guint i = 0; i < tree->threads->len; i++) {
        const TracedThread *thread = tree->threads->pdata[i];
        if (thread->process == process)
            process_table_fork(sample_sink_processes(tree->sink), process->pid, thread->tid, process->pid);
    }
}

/* New code cannot run before a page fault has brought it in, so with no fault the mappings stand. */
void process_tree_refresh_mappings(ProcessTree *tree, TracedThread *thread)
{
    TracedProcess *process = thread->process;
    ProcStat stat;
    process->maps_may_be_old = false;
    process->mapped_ns = tree->now_ns;
    if (!proc_reader_stat(&process->reader, &stat) || (stat.page_faults && stat.page_faults == process->mapped_faults))
        return;
    if (stat.stack_start && stat.stack_start != process->stack_start) {
        if (process->stack_start || !stat.awaits_exec)
            note_exec(tree, process);
        process->stack_start = stat.stack_start;
    }
    if (proc_send_mappings(tree->sink, process->pid, thread->tid))
        process->mapped_faults = stat.page_faults;
    else
        has_gone(tree);
}

bool process_tree_expects_tracer(ProcessTree *tree, const TracedThread *thread)
{
    TracedProcess *process = thread->process;
    /* Such a child attaches within microseconds of its start. */
    if (child_finder_has_news(tree->children)) {
        g_autoptr(GArray) pids = proc_id_list();
        child_finder_list_of_thread(tree->children, process->pid, thread->tid, pids);
        add_processes(tree, pids);
    }
    ProcStat stat;
    if (process->helper_pid && !(proc_read_stat(process->helper_pid, process->helper_pid, &stat) && stat.state != 'Z'))
        process->helper_pid = 0;
    return process->helper_pid;
}

/* Reads the thread's clocks, and returns whether it has run since they were last read. */
static bool read_schedule(ProcessTree *tree, TracedThread *thread)
{
    ProcSchedule before = thread->schedule;
    if (!proc_reader_schedule(&thread->reader, &thread->schedule))
        thread->ended = has_gone(tree);
    bool has_run = thread->schedule.cpu_ns != before.cpu_ns || thread->schedule.turns != before.turns;
    if (has_run) {
        thread->active_look = tree->look;
        thread->has_run = thread->process->maps_may_be_old = true;
    }
    return has_run;
}

static bool read_state(ProcessTree *tree, TracedThread *thread)
{
    ProcStat stat;
    if (!proc_reader_stat(&thread->reader, &stat)) {
        thread->ended = has_gone(tree);
        return false;
    }
    thread->ended = stat.state == 'Z' || stat.state == 'X' || stat.start_ticks != thread->stat.start_ticks;
    if (!thread->ended && !g_str_equal(stat.name, thread->stat.name))
        sample_sink_name_thread(tree->sink, moment_of(tree, thread), stat.name);
    thread->stat = stat;
    thread->process->may_have_new_threads |= stat.thread_count != thread->process->thread_count;
    if (stat.state == 'R')
        thread->active_look = tree->look;
    return !thread->ended;
}

static void remove_ended(ProcessTree *tree)
{
    for (guint i = tree->threads->len; i-- > 0;) {
        TracedThread *thread = tree->threads->pdata[i];
        TracedProcess *process = thread->process;
        if (!thread->ended)
            continue;
        /* The thread's children pass to another thread or to gpprof, and it may have started a thread yet unknown. */
        child_finder_expect(tree->children);
        process->may_have_new_threads = true;
        uint32_t pid = process->pid;
        if (process->thread_count == 1)
            find_threads(tree, process);
        sample_sink_end_thread(tree->sink, moment_of(tree, thread));
        remove_thread(tree, i);
        /* While another thread execs, all of a process's threads can seem to have ended. */
        add_process(tree, pid);
    }
}

static bool is_idle(const ProcessTree *tree, const TracedThread *thread)
{
    return tree->look - thread->active_look >
           (tree->threads->len > CROWD ? LOOKS_UNTIL_IDLE_IN_CROWD : LOOKS_UNTIL_IDLE);
}

/* Idle threads are looked at in turns. A pool's threads wake together, so a woken thread earns others a look. */
static void wake_idle_threads(ProcessTree *tree)
{
    guint count = tree->threads->len, allowed = IDLE_THREADS_PER_LOOK;
    for (guint seen = 0; seen < count && allowed > 0; seen++) {
        TracedThread *thread = tree->threads->pdata[tree->next_idle_thread++ % count];
        if (thread->attached || !is_idle(tree, thread))
            continue;
        allowed--;
        /* Where turns are not counted, a brief run may not show in the clock. */
        if (read_schedule(tree, thread) || !thread->schedule.turns)
            read_state(tree, thread);
        if (thread->ended || !is_idle(tree, thread))
            allowed = IDLE_THREADS_PER_LOOK;
    }
}

static void look_at(ProcessTree *tree, TracedThread *thread, ThreadVisitor *visit, void *context)
{
    if (thread->attached || thread->ended || is_idle(tree, thread))
        return;
    /* A thread that was blocked and has had no turn since is at most waiting for a core. */
    bool may_run = read_schedule(tree, thread) || !thread->schedule.turns || thread->stat.state == 'R';
    bool runnable = may_run && read_state(tree, thread) && thread->stat.state == 'R';
    visit(context, thread, runnable);

    /* The sampling of blocked threads needs fresh mappings too. */
    const TracedProcess *process = thread->process;
    if (!runnable && !thread->ended && process->maps_may_be_old &&
        tree->now_ns - process->mapped_ns > SEARCH_INTERVAL_NS)
        process_tree_refresh_mappings(tree, thread);
}

void process_tree_look(ProcessTree *tree, ThreadVisitor *visit, void *context)
{
    tree->look++;
    tree->now_ns = clock_ns(CLOCK_MONOTONIC);
    bool thorough = tree->now_ns - tree->searched_ns > SEARCH_INTERVAL_NS;
    if (thorough) {
        tree->searched_ns = tree->now_ns;
        add_process(tree, tree->target.pid);
    }
    if (child_finder_take_news(tree->children) || thorough)
        find_children(tree, thorough);
    tree->started = true;
    wake_idle_threads(tree);

    /* The order varies, since not all threads may be attached at once. */
    guint count = tree->threads->len, first = g_random_int_range(0, MAX(count, 1));
    for (guint i = 0; i < tree->threads->len; i++) {
        TracedThread *thread = tree->threads->pdata[i < count ? (first + i) % count : i];
        look_at(tree, thread, visit, context);
        if (thread->process->may_have_new_threads && thread->process->listed_look != tree->look)
            find_threads(tree, thread->process);
    }
    remove_ended(tree);
}

void process_tree_find_new(ProcessTree *tree)
{
    if (!tree->news)
        tree->news = child_finder_create(false);
    if (!tree->started || !child_finder_take_news(tree->news))
        return;
    tree->now_ns = clock_ns(CLOCK_MONOTONIC);
    g_autoptr(GList) processes = g_hash_table_get_values(tree->processes);
    for (GList *each = processes; each; each = each->next)
        find_threads(tree, each->data);
    for (guint i = 0; i < tree->threads->len; i++)
        ((TracedThread *)tree->threads->pdata[i])->has_run = true;
    find_children(tree, false);
}

void process_tree_settle(ProcessTree *tree)
{
    tree->now_ns = clock_ns(CLOCK_MONOTONIC);
    for (guint i = 0; i < tree->threads->len; i++)
        if (!((TracedThread *)tree->threads->pdata[i])->attached)
            read_state(tree, tree->threads->pdata[i]);
    remove_ended(tree);
    find_children(tree, true);
}

ProcessTree *process_tree_create(SampleTarget target, bool adopt, SampleSink *sink)
{
    ProcessTree *tree = g_new(ProcessTree, 1);
    *tree = (ProcessTree){.sink = sink,
                          .target = target,
                          .processes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                          .by_tid = g_hash_table_new(NULL, NULL),
                          .threads = g_ptr_array_new_with_free_func(g_free),
                          .children = child_finder_create(adopt),
                          .spare_readers = MIN(MAX_OPEN_READERS, sysconf(_SC_OPEN_MAX) / DESCRIPTORS_PER_OPEN_READER)};
    return tree;
}

void process_tree_destroy(ProcessTree *tree)
{
    if (!tree)
        return;
    child_finder_destroy(tree->children);
    child_finder_destroy(tree->news);
    while (tree->threads->len)
        remove_thread(tree, 0);

    g_ptr_array_unref(tree->threads);
    g_hash_table_unref(tree->by_tid);
    g_hash_table_unref(tree->processes);
    g_free(tree);
}
