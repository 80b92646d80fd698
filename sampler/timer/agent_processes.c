#include "sampler/timer/agent_processes.h"

#include <errno.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "base/system/proc_files.h"
#include "sampler/sink/proc_maps.h"

/* The C library unloads some code unannounced, and a compiler's memory may make way for a library. */
enum { MAPPINGS_LIFE_NS = 1000000000, THREAD_SEARCH_NS = 100000000 };

typedef struct {
    uint64_t mapped_ns; /* When its mappings were last right; 0 if they are out of date. */
    uint64_t refreshed_round;
    uint64_t exit_ns, gone_ns;
} AgentProcess;

struct AgentProcesses {
    SampleSink *sink;
    const Mailbox *mailbox;
    GHashTable *by_pid;
    uint64_t round, until_ns, searched_ns;
};

AgentProcesses *agent_processes_create(SampleSink *sink, const Mailbox *mailbox)
{
    AgentProcesses *processes = g_new(AgentProcesses, 1);
    *processes = (AgentProcesses){sink, mailbox, g_hash_table_new_full(NULL, NULL, NULL, g_free), .round = 1};
    return processes;
}

static GHashTable *threads_of(const AgentProcesses *processes, uint32_t pid)
{
    return process_table_get(sample_sink_processes(processes->sink), pid)->threads;
}

/* The last thread to end takes the process with it, so `survivor` may name a thread that is to stay. */
static void end_threads(const AgentProcesses *processes, uint32_t pid, uint32_t survivor, uint64_t time_ns)
{
    g_autoptr(GList) tids = g_hash_table_get_keys(threads_of(processes, pid));
    for (const GList *tid = tids; tid; tid = tid->next)
        if (GPOINTER_TO_UINT(tid->data) != survivor)
            sample_sink_end_thread(processes->sink, (ThreadMoment){pid, GPOINTER_TO_UINT(tid->data), time_ns});
}

static AgentProcess *add_process(AgentProcesses *processes, const Message *message)
{
    AgentProcess *process = g_new0(AgentProcess, 1);
    const AgentProcess *parent = g_hash_table_lookup(processes->by_pid, NUMBER_KEY(message->parent_pid));
    if (parent) {
        sample_sink_start_thread(processes->sink, (ThreadMoment){message->pid, message->pid, message->time_ns},
                                 message->parent_pid, message->parent_tid ? message->parent_tid : message->parent_pid);
        process->mapped_ns = parent->mapped_ns;
    }
    g_hash_table_insert(processes->by_pid, NUMBER_KEY(message->pid), process);
    return process;
}

static void send_mappings(const AgentProcesses *processes, const Letter *letter)
{
    g_autofree char *text = g_strndup((const char *)letter->payload->bytes, letter->message.size);
    proc_send_listed_mappings(processes->sink, letter->message.pid, text);
}

bool agent_processes_refresh_mappings(AgentProcesses *processes, ThreadMoment thread)
{
    AgentProcess *process = g_hash_table_lookup(processes->by_pid, NUMBER_KEY(thread.pid));
    if (process->refreshed_round == processes->round && process->mapped_ns)
        return false;
    process->refreshed_round = processes->round;
    process->mapped_ns = thread.time_ns;
    /* /proc is read before the mailbox, since a process sends its mappings before it changes them. */
    g_autoptr(GString) text = proc_read(thread.pid, thread.tid, "maps");
    if (!text)
        text = proc_read(thread.pid, thread.pid, "maps");
    Letter sent;
    if (mailbox_peek_maps(processes->mailbox, thread.pid, &sent))
        send_mappings(processes, &sent);
    else if (text)
        proc_send_listed_mappings(processes->sink, thread.pid, text->str);
    else
        mailbox_area(processes->mailbox)->maps_wanted = thread.pid;
    return true;
}

void agent_processes_follow(AgentProcesses *processes, const Letter *letter)
{
    const Message *message = &letter->message;
    ThreadMoment thread = {message->pid, message->tid, message->time_ns};
    AgentProcess *process = g_hash_table_lookup(processes->by_pid, NUMBER_KEY(thread.pid));
    /* The pid has come round again. */
    if (process && message->kind == MESSAGE_START && message->parent_pid != thread.pid) {
        end_threads(processes, thread.pid, 0, thread.time_ns - 1);
        process = NULL;
    }
    process = process ? process : add_process(processes, message);
    switch (message->kind) {
    case MESSAGE_SAMPLE:
        if (thread.time_ns > process->mapped_ns + MAPPINGS_LIFE_NS)
            agent_processes_refresh_mappings(processes, thread);
        break;
    case MESSAGE_MAPS:
        if (letter->payload)
            send_mappings(processes, letter);
        process->mapped_ns = thread.time_ns;
        break;
    case MESSAGE_EXEC:
        end_threads(processes, thread.pid, thread.pid, thread.time_ns);
        sample_sink_exec(processes->sink, thread.pid);
        *process = (AgentProcess){0};
        break;
    case MESSAGE_START:
        if (message->parent_pid == thread.pid)
            sample_sink_start_thread(processes->sink, thread, thread.pid, message->parent_tid);
        break;
    case MESSAGE_EXIT:
        process->exit_ns = thread.time_ns;
        break;
    case MESSAGE_UNLOAD:
    case MESSAGE_UNSAMPLED:
        process->mapped_ns = 0;
        break;
    default:
        break;
    }
    sample_sink_name_thread(processes->sink, thread, message->name);
    if (process->exit_ns)
        process->exit_ns = thread.time_ns;
    /* The first thread stays for as long as its process does. */
    if (message->kind == MESSAGE_END && thread.tid != thread.pid)
        sample_sink_end_thread(processes->sink, thread);
}

/* Ends a process a round after it has gone, when all that it sent has been read. */
static gboolean end_if_gone(gpointer pid, gpointer data, gpointer context)
{
    const AgentProcesses *processes = context;
    AgentProcess *process = data;
    if (process->gone_ns && process->gone_ns <= processes->until_ns) {
        end_threads(processes, GPOINTER_TO_UINT(pid), 0, process->exit_ns ? process->exit_ns : process->gone_ns);
        return TRUE;
    }
    if (!process->gone_ns && getpgid(GPOINTER_TO_INT(pid)) < 0 && errno == ESRCH)
        process->gone_ns = clock_ns(CLOCK_MONOTONIC);
    return FALSE;
}

void agent_processes_end_round(AgentProcesses *processes, uint64_t until_ns)
{
    processes->round++;
    processes->until_ns = until_ns;
    g_hash_table_foreach_remove(processes->by_pid, end_if_gone, processes);
}

void agent_processes_end(AgentProcesses *processes)
{
    GHashTableIter each;
    gpointer key;
    g_hash_table_iter_init(&each, processes->by_pid);
    for (AgentProcess *process; g_hash_table_iter_next(&each, &key, (gpointer *)&process);) {
        uint32_t pid = GPOINTER_TO_UINT(key);
        ProcStat stat;
        if (!process->exit_ns && proc_read_stat(pid, pid, &stat) && !proc_stat_has_ended(&stat))
            continue;
        end_threads(processes, pid, 0, process->exit_ns ? process->exit_ns : processes->until_ns);
        g_hash_table_iter_remove(&each);
    }
}

void agent_processes_destroy(AgentProcesses *processes)
{
    agent_processes_end(processes);
    g_hash_table_unref(processes->by_pid);
    g_free(processes);
}

static void find_threads_of(gpointer pid, G_GNUC_UNUSED gpointer process, gpointer context)
{
    const AgentProcesses *processes = context;
    g_autoptr(GArray) tids = proc_id_list();
    proc_list_threads(GPOINTER_TO_UINT(pid), tids);
    for (guint i = 0; i < tids->len; i++) {
        ThreadMoment thread = {GPOINTER_TO_UINT(pid), g_array_index(tids, uint32_t, i), processes->until_ns};
        ProcStat stat;
        if (!proc_read_stat(thread.pid, thread.tid, &stat) || stat.state == 'R')
            continue;
        if (!g_hash_table_contains(threads_of(processes, thread.pid), NUMBER_KEY(thread.tid)))
            sample_sink_start_thread(processes->sink, thread, thread.pid, thread.pid);
        sample_sink_name_thread(processes->sink, thread, stat.name);
    }
}

void agent_processes_find_threads(AgentProcesses *processes)
{
    if (processes->until_ns < processes->searched_ns + THREAD_SEARCH_NS)
        return;
    processes->searched_ns = processes->until_ns;
    g_hash_table_foreach(processes->by_pid, find_threads_of, processes);
}
