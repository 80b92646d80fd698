#include "gpu/agent/opencl/calls.h"

#include <unistd.h>

#include "gpu/agent/agent.h"
#include "gpu/agent/launch_stack.h"
#include "gpu/agent/opencl/collector.h"
#include "gpu/agent/opencl/status.h"

enum { MAX_EARLY_CALLS = 32 };

/* The set-up that comes before the first context. */
static struct {
    _Atomic(const Function *) function;
    WaitRecord record;
} early_calls[MAX_EARLY_CALLS];
static atomic_uint early_count;

static _Atomic(Function *) called_functions;
static _Thread_local uint32_t this_thread;

uint32_t call_thread(void)
{
    if (!this_thread)
        this_thread = gettid();
    return this_thread;
}

Call call_begin(Function *function)
{
    if (!function->listed && !atomic_exchange(&function->listed, true)) {
        function->next = called_functions;
        while (!atomic_compare_exchange_weak(&called_functions, &function->next, function))
            continue;
    }
    return (Call){.function = function, .start_ns = channel_now_ns()};
}

void call_begin_wait(Call *call)
{
    if (!status_is_recording())
        return;
    call->stack = launch_stack_capture();
    call->start_ns = channel_now_ns();
    call->waits = true;
    if (!call->function->blocks)
        call->function->blocks = true;
    WaitRecord record = {.tid = call_thread(), .start_ns = call->start_ns};
    call->wait_was_sent = AGENT_SEND(RECORD_WAIT_BEGIN, record);
}

static void send_set_up(RecordType type, const Function *function, WaitRecord record)
{
    record.name = agent_text(function->name);
    AGENT_SEND(type, record);
}

static void note_set_up(const Call *call, uint64_t end_ns)
{
    WaitRecord record = {.start_ns = call->start_ns, .end_ns = end_ns, .tid = call_thread()};
    if (status_is_recording()) {
        record.stack = launch_stack_capture();
        send_set_up(call->rebuilds ? RECORD_REBUILD : RECORD_SET_UP, call->function, record);
    } else if (early_count < MAX_EARLY_CALLS) {
        unsigned place = early_count++;
        if (place < MAX_EARLY_CALLS) {
            early_calls[place].record = record;
            early_calls[place].function = call->function;
        }
    }
}

void calls_send_early_set_up(void)
{
    for (unsigned i = 0; i < early_count && i < MAX_EARLY_CALLS; i++)
        if (early_calls[i].function)
            send_set_up(RECORD_SET_UP, early_calls[i].function, early_calls[i].record);
}

void call_end(Call *call)
{
    uint64_t now = call->end_ns ? call->end_ns : channel_now_ns();
    call_times_add(&call->function->times, now - call->start_ns, call->sets_up);
    if (call->sets_up)
        note_set_up(call, now);
    if (!call->waits)
        return;
    WaitRecord record = {agent_text(call->function->name), call->stack, call->start_ns, now, call_thread(), 0};
    agent_send_end(RECORD_WAIT_END, &record, sizeof record, call->wait_was_sent);
    /* Collecting now lets the commands that the program has seen finish survive a crash. */
    collector_collect(COLLECT_OLDEST);
}

void calls_send_totals(void)
{
    for (Function *function = called_functions; function; function = function->next)
        if (function->times.count)
            call_times_send(&function->times, agent_text(function->name), function->blocks);
}

void calls_forget(void)
{
    this_thread = 0;
    early_count = 0;
    for (Function *function = called_functions; function; function = function->next)
        call_times_forget(&function->times);
}
