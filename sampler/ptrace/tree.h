/* A program's processes, threads and mappings, as read from /proc and told to a SampleSink. What starts and ends
 * between two looks is missed. Not thread-safe. */
#pragma once
#include "base/system/proc_files.h"
#include "sampler/ptrace/weight.h"
#include "sampler/sink/sample_source.h"

typedef struct {
    uint32_t pid;

    /* private */
    unsigned thread_count;
    uint64_t stack_start, listed_look;
    uint64_t mapped_faults, mapped_ns;
    uint32_t helper_pid;
    ProcReader reader;
    bool may_have_new_threads, maps_may_be_old;
} TracedProcess;

typedef struct {
    TracedProcess *process;
    uint32_t tid;
    ProcReader reader;
    ProcStat stat; /* With `schedule`, as last read. */
    ProcSchedule schedule;

    /* For the caller. An attached thread is not looked at, and stays in the tree. */
    bool attached;
    bool is_retry; /* The thread's last stop was a retry, between rounds. */
    unsigned refusals;
    TimeAccount account;
    ProcSchedule released_schedule;
    uint64_t released_ns, sleeps, round_ns, resting_until_ns;

    /* private */
    uint64_t active_look;
    bool has_run, ended;
} TracedThread;

typedef struct ProcessTree ProcessTree;

/* With `adopt`, for a target that is gpprof's child, gpprof adopts and reaps its orphans until the tree is destroyed.
 */
ProcessTree *process_tree_create(SampleTarget target, bool adopt, SampleSink *sink);
void process_tree_destroy(ProcessTree *tree);

/* Finds what has started and ended, and calls `visit` for each thread that was lately active. Of many threads that
 * have been idle, only some are looked at each time. */
typedef void ThreadVisitor(void *context, TracedThread *thread, bool runnable);
void process_tree_look(ProcessTree *tree, ThreadVisitor *visit, void *context);

/* Finds all new threads and processes, even those of idle threads. It costs more than a look. */
void process_tree_find_new(ProcessTree *tree);

/* Tells the sink of every thread that has ended. */
void process_tree_settle(ProcessTree *tree);

/* Brings the sink's mappings up to date for a thread that is held. */
void process_tree_refresh_mappings(ProcessTree *tree, TracedThread *thread);

/* Whether the thread's process has a child of the kind that sanitizers and crash reporters start as a tracer. */
bool process_tree_expects_tracer(ProcessTree *tree, const TracedThread *thread);
