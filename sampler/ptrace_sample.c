#include "sampler/ptrace_sample.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "sampler/ptrace_restart.h"
#include "sampler/ptrace_tracer.h"

enum { FIRST_COPY_BYTES = 16 << 10, COPY_GROWTH = 8, MAX_COPY_BYTES = 64 << 20 };

bool ptrace_can_read_live_stacks(void)
{
    char original = 0, copy;
    return process_vm_readv(getpid(), &(struct iovec){&copy, 1}, 1, &(struct iovec){&original, 1}, 1, 0) == 1;
}

/* Each stop counts as one voluntary switch. The file is slow to read, and not needed if only gpprof woke the thread. */
static bool has_slept(TracedThread *thread, const ProcSchedule *now)
{
    uint64_t expected = ++thread->sleeps;
    if (now->turns && now->turns == thread->stopped_turns + 1)
        return false;
    g_autoptr(GString) status = proc_read(thread->process->pid, thread->tid, "status");
    thread->sleeps = proc_field(status, "voluntary_ctxt_switches", 10);
    return thread->sleeps != expected;
}

/* One that has had a turn since the request was waiting for it, which is fair only if gpprof had taken its core. */
static bool had_core(const TracedThread *thread, const ProcSchedule *now, const SystemCall *call, uint64_t now_ns)
{
    if (now->turns == thread->schedule.turns)
        return true;
    uint64_t queued_since_ns = now_ns - (now->queued_ns - thread->schedule.queued_ns);
    return queued_since_ns >= thread->due_ns && !ptrace_call_was_blocked(call);
}

/* /proc/PID/mem gives what is mapped from there on, so the copy grows until it holds the whole stack. */
static void unwind_copy(SampleSink *sink, RawSample sample)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/mem", sample.thread.pid, sample.thread.tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    for (size_t size = FIRST_COPY_BYTES; size <= MAX_COPY_BYTES; size *= COPY_GROWTH) {
        g_autofree uint8_t *copy = g_malloc(size);
        ssize_t copied = pread(fd, copy, size, sample.registers->values[REGISTER_SP]);
        sample.stack = copy;
        sample.stack_size = sample.stack_capacity = MAX(copied, 0);
        if (sample_sink_unwind(sink, &sample) != STACK_TRUNCATED || sample.stack_size < size)
            break;
    }
    if (fd >= 0)
        close(fd);
}

static void unwind(const SampleContext *context, const RawSample *sample)
{
    /* A first thread that has ended no longer leads to the process's memory. */
    Process *process = process_table_get(sample_sink_processes(context->sink), sample->thread.pid);
    if (!g_hash_table_contains(process->threads, NUMBER_KEY(sample->thread.pid))) {
        live_pages_destroy(process->pages);
        process->pages = live_pages_create(sample->thread.tid);
    }
    if (context->copies_stacks)
        unwind_copy(context->sink, *sample);
    else
        sample_sink_unwind(context->sink, sample);
}

void ptrace_sample(const SampleContext *context, TracedThread *thread, const StoppedState *state)
{
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    ProcSchedule now;
    if (!proc_read_schedule(thread->process->pid, thread->tid, &now))
        return;
    StopFacts facts = {.cpu_ns = now.cpu_ns,
                       .system_ns = thread->stat.system_ns,
                       .interval_ns = context->interval_ns,
                       .in_call = state->call.number != NO_CALL,
                       .has_slept = has_slept(thread, &now),
                       .had_core = had_core(thread, &now, &state->call, now_ns)};
    thread->stopped_turns = now.turns;
    uint64_t weight_ns = time_account_weigh(&thread->account, facts);
    if (!weight_ns)
        return;

    RawSample sample = {.thread = {thread->process->pid, thread->tid, now_ns},
                        .registers = &state->registers,
                        .is_32_bit = state->is_32_bit,
                        .in_kernel = facts.in_call,
                        .held = true};
    process_tree_refresh_mappings(context->tree, thread);
    unwind(context, &sample);
    sample_sink_add(context->sink, &sample, weight_ns);
}
