#include "profile/thread_table.h"

struct ThreadTable {
    ProfileBuilder *builder;
    GHashTable *processes, *threads; /* pid or tid -> its latest row */
};

ThreadTable *thread_table_create(ProfileBuilder *builder)
{
    ThreadTable *table = g_new0(ThreadTable, 1);
    *table = (ThreadTable){builder, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    return table;
}

void thread_table_destroy(ThreadTable *table)
{
    if (!table)
        return;
    g_hash_table_unref(table->processes);
    g_hash_table_unref(table->threads);
    g_free(table);
}

ProfileId thread_table_process(ThreadTable *table, uint32_t pid, uint64_t time_ns)
{
    ProfileId id = GPOINTER_TO_UINT(g_hash_table_lookup(table->processes, NUMBER_KEY(pid)));
    const ProcessRow *row = id ? profile_builder_row(table->builder, TABLE_PROCESS, id) : NULL;
    if (!row || (row->end_ns && row->end_ns < time_ns)) {
        id = profile_builder_add(table->builder, TABLE_PROCESS, &(ProcessRow){.pid = pid, .start_ns = time_ns});
        g_hash_table_insert(table->processes, NUMBER_KEY(pid), NUMBER_KEY(id));
    }
    return id;
}

ProfileId thread_table_thread(ThreadTable *table, uint32_t pid, uint32_t tid, uint64_t time_ns)
{
    ProfileId id = GPOINTER_TO_UINT(g_hash_table_lookup(table->threads, NUMBER_KEY(tid)));
    const ThreadRow *row = id ? profile_builder_row(table->builder, TABLE_THREAD, id) : NULL;
    if (!row || (row->end_ns && row->end_ns < time_ns)) {
        ThreadRow thread = {.process = thread_table_process(table, pid, time_ns), .tid = tid, .start_ns = time_ns};
        id = profile_builder_add(table->builder, TABLE_THREAD, &thread);
        g_hash_table_insert(table->threads, NUMBER_KEY(tid), NUMBER_KEY(id));
    }
    return id;
}

static ThreadRow *edit_thread(ThreadTable *table, uint32_t pid, uint32_t tid, uint64_t time_ns)
{
    return profile_builder_edit(table->builder, TABLE_THREAD, thread_table_thread(table, pid, tid, time_ns));
}

void thread_table_start(ThreadTable *table, uint32_t pid, uint32_t tid, uint32_t parent_pid, uint32_t parent_tid,
                        uint64_t time_ns)
{
    ThreadRow parent = *edit_thread(table, parent_pid, parent_tid, time_ns);
    ThreadRow *thread = edit_thread(table, pid, tid, time_ns);
    thread->start_ns = time_ns;
    thread->name = parent.name;
    if (pid == tid) {
        ProcessRow *process = profile_builder_edit(table->builder, TABLE_PROCESS, thread->process);
        process->start_ns = time_ns;
        process->name = parent.name;
        process->parent = parent.process;
    }
}

void thread_table_name(ThreadTable *table, uint32_t pid, uint32_t tid, const char *name, uint64_t time_ns)
{
    ThreadRow *thread = edit_thread(table, pid, tid, time_ns);
    thread->name = profile_builder_string(table->builder, name);
    if (pid == tid)
        ((ProcessRow *)profile_builder_edit(table->builder, TABLE_PROCESS, thread->process))->name = thread->name;
}

void thread_table_set_rank(ThreadTable *table, uint32_t pid, uint32_t rank, uint32_t ranks)
{
    ProfileId id = GPOINTER_TO_UINT(g_hash_table_lookup(table->processes, NUMBER_KEY(pid)));
    if (!id)
        return;
    ProcessRow *process = profile_builder_edit(table->builder, TABLE_PROCESS, id);
    process->rank = rank;
    process->ranks = ranks;
}

void thread_table_end_thread(ThreadTable *table, uint32_t pid, uint32_t tid, uint64_t time_ns)
{
    edit_thread(table, pid, tid, time_ns)->end_ns = time_ns;
}

void thread_table_end_process(ThreadTable *table, uint32_t pid, uint64_t time_ns)
{
    ProcessRow *process =
        profile_builder_edit(table->builder, TABLE_PROCESS, thread_table_process(table, pid, time_ns));
    process->end_ns = time_ns;
}
