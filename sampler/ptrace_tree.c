#include "sampler/ptrace_tree.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sampler/ptrace_tracer.h"

enum { IDLE_AFTER_NS = 200000000, IDLE_THREADS_PER_LOOK = 8, SEARCH_INTERVAL_NS = 100000000 };

struct ProcessTree {
    SampleSink *sink;
    SampleTarget target;
    GHashTable *processes, *by_tid;
    GPtrArray *threads;
    GHashTable *strangers; /* gpprof's children from before the program; NULL unless it adopts orphans. */
    bool started, lists_children, pid_was_new;
    guint next_idle_thread;
    uint64_t now_ns, searched_ns, newest_pid;
};

static GArray *id_list(void)
{
    return g_array_new(FALSE, FALSE, sizeof(uint32_t));
}

/* After a failed read. */
static bool has_gone(ProcessTree *tree)
{
    if (errno != EMFILE && errno != ENFILE)
        return errno == ENOENT || errno == ESRCH || errno == EINVAL;
    profile_builder_notice(sample_sink_builder(tree->sink),
                           "gpprof ran out of file descriptors, so some time is <unsampled>: raise ulimit -n.");
    return false;
}

static ThreadMoment moment_of(const ProcessTree *tree, const TracedThread *thread)
{
    return (ThreadMoment){thread->process->pid, thread->tid, tree->now_ns};
}

static void add_thread(ProcessTree *tree, TracedProcess *process, uint32_t tid, uint32_t parent_pid)
{
    TracedThread found = {.process = process, .tid = tid, .active_ns = tree->now_ns, .has_run = true};
    if (g_hash_table_contains(tree->by_tid, NUMBER_KEY(tid)) || !proc_read_stat(process->pid, tid, &found.stat) ||
        found.stat.state == 'Z' || found.stat.state == 'X')
        return;
    if (tree->target.running && !tree->started && proc_read_cpu_ns(process->pid, tid, &found.account.cpu_ns))
        found.account.system_ns = found.stat.system_ns;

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
    g_autoptr(GArray) tids = id_list();
    proc_list_threads(process->pid, tids);
    for (guint i = 0; i < tids->len; i++)
        add_thread(tree, process, g_array_index(tids, uint32_t, i), process->pid);
}

static void reap_if_adopted(const ProcessTree *tree, uint32_t pid, const ProcStat *stat)
{
    if (tree->strangers && (pid_t)stat->parent_pid == getpid() && (pid_t)pid != tree->target.pid)
        waitpid(pid, NULL, WNOHANG | __WALL);
}

static void add_process(ProcessTree *tree, uint32_t pid, uint32_t parent_pid)
{
    ProcStat stat;
    if (g_hash_table_contains(tree->processes, NUMBER_KEY(pid)) || !proc_read_stat(pid, pid, &stat))
        return;
    if (stat.state == 'Z' && stat.thread_count <= 1) {
        reap_if_adopted(tree, pid, &stat);
        return;
    }
    TracedProcess *process = g_new(TracedProcess, 1);
    *process = (TracedProcess){.pid = pid, .maps_may_be_old = true};
    g_hash_table_insert(tree->processes, NUMBER_KEY(pid), process);
    process_table_get(sample_sink_processes(tree->sink), pid);
    add_thread(tree, process, pid, parent_pid);
    if (stat.thread_count > 1)
        find_threads(tree, process);

    TracedProcess *parent = g_hash_table_lookup(tree->processes, NUMBER_KEY(stat.parent_pid));
    if (parent && stat.exit_signal == 0)
        parent->helper_pid = pid;
    if (!process->thread_count)
        g_hash_table_remove(tree->processes, NUMBER_KEY(pid));
}

/* Where the kernel does not list children, every process of the machine is asked for its parent. */
static GArray *children_by_search(const ProcessTree *tree, bool own)
{
    g_autoptr(GArray) pids = id_list();
    GArray *children = id_list();
    proc_list_processes(pids);
    for (guint i = 0; i < pids->len; i++) {
        ProcStat stat;
        uint32_t pid = g_array_index(pids, uint32_t, i);
        if (proc_read_stat(pid, pid, &stat) &&
            (own ? (pid_t)stat.parent_pid == getpid()
                 : g_hash_table_contains(tree->processes, NUMBER_KEY(stat.parent_pid))))
            g_array_append_val(children, pid);
    }
    return children;
}

static GArray *own_children(const ProcessTree *tree)
{
    if (!tree->lists_children)
        return children_by_search(tree, true);
    GArray *children = id_list();
    proc_list_children(getpid(), getpid(), children);
    return children;
}

static void add_children(ProcessTree *tree, const GArray *pids)
{
    for (guint i = 0; i < pids->len; i++) {
        ProcStat stat;
        uint32_t pid = g_array_index(pids, uint32_t, i);
        if (g_hash_table_contains(tree->processes, NUMBER_KEY(pid)) ||
            (tree->strangers && g_hash_table_contains(tree->strangers, NUMBER_KEY(pid))) ||
            !proc_read_stat(pid, pid, &stat))
            continue;
        bool has_parent = g_hash_table_contains(tree->processes, NUMBER_KEY(stat.parent_pid));
        add_process(tree, pid, has_parent ? stat.parent_pid : (uint32_t)tree->target.pid);
    }
}

/* Only a thread that has run can have started another. */
static void find_newcomers(ProcessTree *tree, bool thorough)
{
    for (guint i = 0; i < tree->threads->len; i++) {
        TracedThread *thread = tree->threads->pdata[i];
        TracedProcess *process = thread->process;
        if (process->has_run)
            find_threads(tree, process);
        if (thread->has_run && tree->lists_children) {
            g_autoptr(GArray) children = id_list();
            proc_list_children(process->pid, thread->tid, children);
            add_children(tree, children);
        }
        process->has_run = thread->has_run = false;
    }
    if (!tree->lists_children && thorough) {
        g_autoptr(GArray) children = children_by_search(tree, false);
        add_children(tree, children);
    }
    if (tree->strangers && (tree->lists_children || thorough)) {
        g_autoptr(GArray) orphans = own_children(tree);
        add_children(tree, orphans);
    }
}

/* The last field of /proc/loadavg is the newest id. A thread has its id a moment before it is listed. */
static bool may_have_newcomers(ProcessTree *tree)
{
    g_autoptr(GString) load = proc_read_path("/proc/loadavg");
    const char *field = load ? strrchr(load->str, ' ') : NULL;
    uint64_t newest_pid = field ? strtoull(field, NULL, 10) : 0;
    bool was_new = tree->pid_was_new;
    tree->pid_was_new = !newest_pid || newest_pid != tree->newest_pid;
    tree->newest_pid = newest_pid;
    return was_new || tree->pid_was_new;
}

/* New code cannot run before a page fault has brought it in, so with no fault the mappings stand. */
void process_tree_refresh_mappings(ProcessTree *tree, TracedThread *thread)
{
    TracedProcess *process = thread->process;
    ProcStat stat;
    process->maps_may_be_old = false;
    process->mapped_ns = tree->now_ns;
    if (!proc_read_process_stat(process->pid, &stat) ||
        (stat.page_faults && stat.page_faults == process->mapped_faults))
        return;
    if (stat.stack_start && stat.stack_start != process->stack_start) {
        Process *known = process_table_get(sample_sink_processes(tree->sink), process->pid);
        if (process->stack_start || !stat.awaits_exec) {
            address_map_destroy(known->map);
            known->map = address_map_create();
        }
        process->stack_start = stat.stack_start;
    }
    if (proc_send_mappings(tree->sink, process->pid, thread->tid))
        process->mapped_faults = stat.page_faults;
    else
        has_gone(tree);
}

bool process_tree_expects_tracer(TracedProcess *process)
{
    ProcStat stat;
    if (process->helper_pid && !(proc_read_stat(process->helper_pid, process->helper_pid, &stat) && stat.state != 'Z'))
        process->helper_pid = 0;
    return process->helper_pid;
}

/* Reads the thread's clocks, and returns whether it has run since they were last read. */
static bool read_schedule(ProcessTree *tree, TracedThread *thread)
{
    ProcSchedule before = thread->schedule;
    if (!proc_read_schedule(thread->process->pid, thread->tid, &thread->schedule))
        thread->ended = has_gone(tree);
    bool has_run = thread->schedule.cpu_ns != before.cpu_ns || thread->schedule.turns != before.turns;
    if (has_run) {
        thread->active_ns = tree->now_ns;
        thread->has_run = thread->process->has_run = thread->process->maps_may_be_old = true;
    }
    return has_run;
}

static bool read_state(ProcessTree *tree, TracedThread *thread)
{
    ProcStat stat;
    if (!proc_read_stat(thread->process->pid, thread->tid, &stat)) {
        thread->ended = has_gone(tree);
        return false;
    }
    thread->ended = stat.state == 'Z' || stat.state == 'X' || stat.start_ticks != thread->stat.start_ticks;
    if (!thread->ended && !g_str_equal(stat.name, thread->stat.name))
        sample_sink_name_thread(tree->sink, moment_of(tree, thread), stat.name);
    thread->stat = stat;
    return !thread->ended;
}

static void remove_ended(ProcessTree *tree)
{
    for (guint i = tree->threads->len; i-- > 0;) {
        TracedThread *thread = tree->threads->pdata[i];
        TracedProcess *process = thread->process;
        if (!thread->ended)
            continue;
        /* Its children pass to another thread or to gpprof, and it may have started a thread that is yet unknown. */
        tree->pid_was_new = process->has_run = true;
        if (process->thread_count == 1 && thread->stat.state == 'Z')
            find_threads(tree, process);
        sample_sink_end_thread(tree->sink, moment_of(tree, thread));
        g_hash_table_remove(tree->by_tid, NUMBER_KEY(thread->tid));
        g_ptr_array_remove_index_fast(tree->threads, i);
        if (--process->thread_count == 0)
            g_hash_table_remove(tree->processes, NUMBER_KEY(process->pid));
    }
}

static bool is_idle(const ProcessTree *tree, const TracedThread *thread)
{
    return tree->now_ns - thread->active_ns > IDLE_AFTER_NS;
}

/* Idle threads take turns. Those of a pool wake together, so one that has woken earns others a look. */
static void wake_idle_threads(ProcessTree *tree)
{
    guint count = tree->threads->len, allowed = IDLE_THREADS_PER_LOOK;
    for (guint seen = 0; seen < count && allowed > 0; seen++) {
        TracedThread *thread = tree->threads->pdata[tree->next_idle_thread++ % count];
        if (thread->attached || !is_idle(tree, thread))
            continue;
        allowed--;
        if (read_schedule(tree, thread) || thread->ended || !thread->schedule.turns) {
            allowed = thread->schedule.turns ? IDLE_THREADS_PER_LOOK : allowed;
            if (!thread->ended && read_state(tree, thread) && thread->stat.state == 'R')
                thread->active_ns = tree->now_ns;
        }
    }
}

static bool is_runnable(ProcessTree *tree, TracedThread *thread)
{
    /* Where turns are counted, one that was blocked and has had none since is at most waiting for a core. */
    bool has_run = read_schedule(tree, thread);
    if (thread->ended || (!has_run && thread->schedule.turns && thread->stat.state != 'R') || !read_state(tree, thread))
        return false;
    if (thread->stat.state == 'R')
        thread->active_ns = tree->now_ns;
    return thread->stat.state == 'R';
}

void process_tree_look(ProcessTree *tree, void (*visit)(void *context, TracedThread *thread), void *context)
{
    tree->now_ns = clock_ns(CLOCK_MONOTONIC);
    if (!tree->started)
        add_process(tree, tree->target.pid, 0);
    bool thorough = tree->now_ns - tree->searched_ns > SEARCH_INTERVAL_NS;
    if (thorough)
        tree->searched_ns = tree->now_ns;
    if (may_have_newcomers(tree) || thorough)
        find_newcomers(tree, thorough);
    tree->started = true;
    wake_idle_threads(tree);

    /* The order varies, since not all may be attached at once. */
    guint count = tree->threads->len, first = g_random_int_range(0, MAX(count, 1));
    for (guint i = 0; i < count; i++) {
        TracedThread *thread = tree->threads->pdata[(first + i) % count];
        TracedProcess *process = thread->process;
        if (thread->attached || thread->ended || is_idle(tree, thread))
            continue;
        if (is_runnable(tree, thread))
            visit(context, thread);
        else if (!thread->ended && process->maps_may_be_old && tree->now_ns - process->mapped_ns > SEARCH_INTERVAL_NS)
            process_tree_refresh_mappings(tree, thread); /* For whoever samples blocked threads. */
    }
    remove_ended(tree);
}

void process_tree_skip_time(ProcessTree *tree)
{
    for (guint i = 0; i < tree->threads->len; i++) {
        TracedThread *thread = tree->threads->pdata[i];
        proc_read_cpu_ns(thread->process->pid, thread->tid, &thread->account.cpu_ns);
        thread->active_ns = clock_ns(CLOCK_MONOTONIC);
    }
}

void process_tree_settle(ProcessTree *tree)
{
    tree->now_ns = clock_ns(CLOCK_MONOTONIC);
    for (guint i = 0; i < tree->threads->len; i++)
        if (!((TracedThread *)tree->threads->pdata[i])->attached)
            read_state(tree, tree->threads->pdata[i]);
    remove_ended(tree);
    find_newcomers(tree, true);
}

ProcessTree *process_tree_create(SampleTarget target, bool adopt, SampleSink *sink)
{
    ProcessTree *tree = g_new(ProcessTree, 1);
    g_autoptr(GArray) unused = id_list();
    *tree = (ProcessTree){.sink = sink,
                          .target = target,
                          .processes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                          .by_tid = g_hash_table_new(NULL, NULL),
                          .threads = g_ptr_array_new_with_free_func(g_free),
                          .lists_children = proc_list_children(getpid(), getpid(), unused)};

    /* An orphan could not be told from a stranger otherwise, and Yama would put it out of reach. */
    if (adopt && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0) {
        g_autoptr(GArray) children = own_children(tree);
        tree->strangers = g_hash_table_new(NULL, NULL);
        for (guint i = 0; i < children->len; i++)
            g_hash_table_add(tree->strangers, NUMBER_KEY(g_array_index(children, uint32_t, i)));
    }
    return tree;
}

void process_tree_destroy(ProcessTree *tree)
{
    if (!tree)
        return;
    if (tree->strangers) {
        prctl(PR_SET_CHILD_SUBREAPER, 0);
        g_hash_table_unref(tree->strangers);
    }
    g_ptr_array_unref(tree->threads);
    g_hash_table_unref(tree->by_tid);
    g_hash_table_unref(tree->processes);
    g_free(tree);
}
