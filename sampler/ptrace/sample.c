#include "sampler/ptrace/sample.h"

#include "base/system/clock.h"
#include "sampler/ptrace/restart.h"

enum {
    PREEMPTION_NS = 100000,   /* From when gpprof takes a core until a round begins. */
    PROMPT_STOP_NS = 1000000, /* A stop that is served later may itself have been the sleep. */
};

/* The clocks show a long sleep. A brief sleep matters only if the thread may have just woken. It shows in the count of
 * voluntary switches, which is slow to read and includes each ptrace stop. */
static bool has_slept(TracedThread *thread, const ProcSchedule *now, uint64_t now_ns, bool may_have_just_woken)
{
    const ProcSchedule *before = &thread->released_schedule;
    uint64_t awake_ns = now->cpu_ns - before->cpu_ns + now->queued_ns - before->queued_ns;
    uint64_t expected = ++thread->sleeps;
    bool seems_so = thread->released_ns && awake_ns < (now_ns - thread->released_ns) / 8 * 7;
    if (!now->turns || (seems_so && now_ns - thread->round_ns < PROMPT_STOP_NS))
        return true;
    if (!seems_so && !may_have_just_woken)
        return false;
    g_autoptr(GString) status = proc_read(thread->process->pid, thread->tid, "status");
    thread->sleeps = proc_field(status, "voluntary_ctxt_switches", 10);
    return thread->sleeps != expected;
}

/* A thread that has had a turn since the request was queued, so its stop is fair only if gpprof had taken its core. */
static bool had_core(const TracedThread *thread, const ProcSchedule *now, const SystemCall *call, uint64_t now_ns)
{
    if (now->turns == thread->schedule.turns)
        return true;
    uint64_t queued_since_ns = now_ns - (now->queued_ns - thread->schedule.queued_ns);
    return queued_since_ns + PREEMPTION_NS >= thread->round_ns && !ptrace_call_was_blocked(call);
}

static void add_sample(const SampleContext *context, TracedThread *thread, const StoppedState *state, uint64_t time_ns,
                       uint64_t weight_ns)
{
    RawSample sample = {.thread = {thread->process->pid, thread->tid, time_ns},
                        .registers = &state->registers,
                        .is_32_bit = state->is_32_bit,
                        .in_kernel = state->call.number != NO_CALL,
                        .is_biased = !state->ends_long_call && time_account_doubt(&thread->account, weight_ns),
                        .system_call = state->is_32_bit ? NULL : &state->call.number,
                        .held = true};
    process_tree_refresh_mappings(context->tree, thread);
    sample_sink_unwind(context->sink, &sample);
    sample.in_kernel |= sample_sink_is_in_page_fault(context->sink, &sample);
    sample_sink_add(context->sink, &sample, weight_ns);
}

void ptrace_sample(const SampleContext *context, TracedThread *thread, const StoppedState *state)
{
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    ProcSchedule now;
    if (!proc_reader_schedule(&thread->reader, &now))
        return;
    StopFacts facts = {.cpu_ns = now.cpu_ns,
                       .system_ns = thread->stat.system_ns,
                       .interval_ns = context->interval_ns,
                       .in_call = state->call.number != NO_CALL,
                       .had_core = had_core(thread, &now, &state->call, now_ns)};
    facts.has_slept = has_slept(thread, &now, now_ns, facts.in_call && !facts.had_core);
    uint64_t weight_ns = state->ends_long_call ? time_account_weigh_call(&thread->account, now.cpu_ns)
                                               : time_account_weigh(&thread->account, facts);
    if (weight_ns)
        add_sample(context, thread, state, now_ns, weight_ns);
    thread->released_schedule = now;
    thread->released_ns = clock_ns(CLOCK_MONOTONIC);
}
