/* The thread table: the process and thread rows of each pid and tid, for every source of records. Not thread-safe.
 *
 * Sources are not in step, so a thread may be used before its start is reported. A tid that is used after its thread's
 * end belongs to a new thread. */
#pragma once
#include "profile/builder.h"

typedef struct ThreadTable ThreadTable;

ThreadTable *thread_table_create(ProfileBuilder *builder);
void thread_table_destroy(ThreadTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThreadTable, thread_table_destroy)

ProfileId thread_table_process(ThreadTable *table, uint32_t pid, uint64_t time_ns);
ProfileId thread_table_thread(ThreadTable *table, uint32_t pid, uint32_t tid, uint64_t time_ns);

void thread_table_start(ThreadTable *table, uint32_t pid, uint32_t tid, uint32_t parent_pid, uint32_t parent_tid,
                        uint64_t time_ns);
void thread_table_name(ThreadTable *table, uint32_t pid, uint32_t tid, const char *name, uint64_t time_ns);
void thread_table_set_rank(ThreadTable *table, uint32_t pid, uint32_t rank, uint32_t ranks);
void thread_table_end_thread(ThreadTable *table, uint32_t pid, uint32_t tid, uint64_t time_ns);
void thread_table_end_process(ThreadTable *table, uint32_t pid, uint64_t time_ns);
