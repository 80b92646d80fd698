/* The sink's processes, threads and mappings, kept up to date from what the host agents send. Not thread-safe.
 *
 * A process's mappings are read from /proc when a stack needs them. The process also sends them itself at its start,
 * and before it unloads code, execs or exits. */
#pragma once
#include "sampler/sink/sample_sink.h"
#include "sampler/timer/mailbox.h"

typedef struct AgentProcesses AgentProcesses;

/* Borrows both. */
AgentProcesses *agent_processes_create(SampleSink *sink, const Mailbox *mailbox);

void agent_processes_destroy(AgentProcesses *processes);

/* After the last round: tells the sink of all processes that have ended. `destroy` does that too. */
void agent_processes_end(AgentProcesses *processes);

/* For every letter, in order. For a sample, it first refreshes mappings that are known to be out of date. */
void agent_processes_follow(AgentProcesses *processes, const Letter *letter);

/* Looks for mappings that are new, and returns false if that has been done in this round already. */
bool agent_processes_refresh_mappings(AgentProcesses *processes, ThreadMoment thread);

/* After each round's letters. Nothing announces the end of a process that is killed, so it is looked for. */
void agent_processes_end_round(AgentProcesses *processes, uint64_t until_ns);

/* Looks in /proc for the names of threads that give no samples, and for threads that the agent did not start. */
void agent_processes_find_threads(AgentProcesses *processes);
