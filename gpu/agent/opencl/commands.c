#include "gpu/agent/opencl/commands.h"

#include <inttypes.h>
#include <stdlib.h>

#include "gpu/agent/agent.h"
#include "gpu/agent/launch_stack.h"
#include "gpu/agent/opencl/lifetime.h"

/* A driver may call the program back while it holds a lock that the collector needs, so no wait is for ever. */
enum { COLLECT_EVERY = 256, COLLECTOR_WAIT_MS = 200 };

/* No clock is so young by the time that a command has run. Rusticl 22.3 gives every one the times 0, 1, 2 and 3. */
enum { LEAST_CLOCK_READING_NS = 1000 };

struct Command {
    Command *next;
    Queue *queue;
    Device *device;
    cl_event event;
    bool in_order;
    uint64_t enqueued_ns; /* When the driver returned. */
    LaunchRecord launch;
    OperationRecord operation;
};

static _Atomic(Command *) arrivals; /* Newest first. */
static atomic_uint last_correlation;
static _Atomic uint64_t unfinished, failed, kernels_due, kernels_sent;

static pthread_mutex_t collector = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static Queue *busy_queues;

void commands_begin(Enqueuing *enqueuing, Call *call, cl_command_queue queue, bool blocking, cl_event *event)
{
    *enqueuing = (Enqueuing){.call = call, .queue = queue_of(queue), .event = event};
    if (!enqueuing->queue) {
        lifetime_note_unrecorded_work();
        return;
    }
    if (!enqueuing->queue->profiles)
        agent_notice("An OpenCL queue gives no times: if an extension made it, ask for CL_QUEUE_PROFILING_ENABLE.");
    if (!event)
        enqueuing->event = &enqueuing->own_event;
    if (blocking)
        call_begin_wait(call);
}

bool commands_accepted(const Enqueuing *enqueuing, cl_int result)
{
    return result == CL_SUCCESS && enqueuing->queue && *enqueuing->event;
}

void commands_follow(Enqueuing *enqueuing, OperationRecord operation)
{
    Call *call = enqueuing->call;
    call->end_ns = channel_now_ns();
    /* Only now, so that the device does not wait for it. */
    uint64_t stack = call->waits ? call->stack : launch_stack_capture();
    Queue *queue = enqueuing->queue;
    Command *command = malloc(sizeof *command);
    if (!command) {
        CountRecord dropped = {1};
        AGENT_SEND(RECORD_DROPPED, dropped);
        if (enqueuing->own_event)
            DRIVER(clReleaseEvent, enqueuing->own_event);
        return;
    }
    if (!enqueuing->own_event)
        DRIVER(clRetainEvent, *enqueuing->event);
    operation.correlation = ++last_correlation;
    operation.device = queue->device->number;
    operation.stream = queue->stream;
    *command = (Command){
        .next = arrivals,
        .queue = queue,
        .device = queue->device,
        .event = *enqueuing->event,
        .in_order = queue->in_order,
        .enqueued_ns = call->end_ns,
        .launch = {stack, call->start_ns, operation.correlation, call_thread()},
        .operation = operation,
    };
    unfinished++;
    kernels_due += operation.kind == OPERATION_KERNEL;
    while (!atomic_compare_exchange_weak(&arrivals, &command->next, command))
        continue;
    if (operation.correlation % COLLECT_EVERY == 0)
        commands_collect(COLLECT_OLDEST);
}

static void leave_untimed(OperationRecord *operation, uint64_t launch_ns)
{
    operation->untimed = true;
    operation->start_ns = operation->end_ns = launch_ns;
}

void commands_add_untimed(Call *call, const Device *device, OperationRecord operation)
{
    call->end_ns = channel_now_ns();
    LaunchRecord launch = {launch_stack_capture(), call->start_ns, ++last_correlation, call_thread()};
    operation.correlation = launch.correlation;
    operation.device = device->number;
    leave_untimed(&operation, launch.time_ns);
    AGENT_SEND(RECORD_LAUNCH, launch);
    AGENT_SEND(RECORD_OPERATION, operation);
}

uint64_t commands_kernel_count(void)
{
    return kernels_due;
}

bool commands_are_in_flight(void)
{
    return unfinished > 0;
}

static void sort_arrivals_into_queues(void)
{
    Command *oldest = NULL;
    for (Command *command = atomic_exchange(&arrivals, NULL), *older; command; command = older) {
        older = command->next;
        command->next = oldest;
        oldest = command;
    }
    for (Command *command = oldest, *newer; command; command = newer) {
        Queue *queue = command->queue;
        newer = command->next;
        command->next = NULL;
        if (queue->oldest) {
            queue->newest->next = command;
        } else {
            queue->oldest = command;
            queue->next_busy = busy_queues;
            busy_queues = queue;
        }
        queue->newest = command;
    }
}

static uint64_t event_time(cl_event event, cl_profiling_info which)
{
    cl_ulong time = 0;
    return DRIVER(clGetEventProfilingInfo, event, which, sizeof time, &time, NULL) == CL_SUCCESS ? time : 0;
}

/* The duration stays the device's own. Zero or reversed times are left at zero, and gpprof counts those. */
static void place_in_time(Command *command)
{
    uint64_t queued = event_time(command->event, CL_PROFILING_COMMAND_QUEUED);
    uint64_t start = event_time(command->event, CL_PROFILING_COMMAND_START);
    uint64_t end = event_time(command->event, CL_PROFILING_COMMAND_END);
    uint64_t now = channel_now_ns(), launch_ns = command->launch.time_ns;
    if (!start || end < start || end - start >= RECORD_MAX_AMOUNT)
        return;
    if (end < LEAST_CLOCK_READING_NS) {
        agent_notice("An OpenCL driver has no clock, so its kernels and copies have counts and callers, but no times.");
        leave_untimed(&command->operation, launch_ns);
        return;
    }

    DeviceClock *clock = &command->device->clock;
    if (queued && queued <= start)
        device_clock_observe(clock, queued, launch_ns, command->enqueued_ns);
    else
        device_clock_observe(clock, start, launch_ns, now);
    uint64_t duration = end - start, start_ns = device_clock_to_host(clock, start);

    /* It ended before now, and began after its launch and after what the device says came before it. */
    Queue *queue = command->queue;
    if (start_ns + duration > now && duration < now)
        start_ns = now - duration;
    if (start_ns < launch_ns)
        start_ns = launch_ns;
    if (start >= queue->last_device_end_ns && start_ns < queue->last_end_ns)
        start_ns = queue->last_end_ns;
    queue->last_device_end_ns = end;
    queue->last_end_ns = start_ns + duration;
    command->operation.start_ns = start_ns;
    command->operation.end_ns = start_ns + duration;
}

/* False if it has not finished. */
static bool send_if_finished(Command *command)
{
    cl_int status = CL_COMPLETE;
    DRIVER(clGetEventInfo, command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    if (status > CL_COMPLETE)
        return false;
    bool is_kernel = command->operation.kind == OPERATION_KERNEL;
    unfinished--;
    if (status < CL_COMPLETE) {
        failed++;
        kernels_due -= is_kernel;
        return true;
    }
    place_in_time(command);
    /* Only now, so that gpprof need not remember the launches of a long queue. */
    AGENT_SEND(RECORD_LAUNCH, command->launch);
    AGENT_SEND(RECORD_OPERATION, command->operation);
    kernels_sent += is_kernel;
    return true;
}

static void collect_queue(Queue *queue, Collection collection)
{
    Command *kept = NULL;
    for (Command **link = &queue->oldest, *command; (command = *link);) {
        if (send_if_finished(command)) {
            *link = command->next;
            DRIVER(clReleaseEvent, command->event);
            free(command);
        } else if (command->in_order || collection == COLLECT_OLDEST) {
            return;
        } else {
            kept = command;
            link = &command->next;
        }
    }
    queue->newest = kept;
}

static bool become_collector(Collection collection)
{
    if (!lifetime_is_recording())
        return false;
    if (collection == COLLECT_OLDEST)
        return pthread_mutex_trylock(&collector) == 0;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += COLLECTOR_WAIT_MS * 1000000L;
    deadline.tv_sec += deadline.tv_nsec / 1000000000;
    deadline.tv_nsec %= 1000000000;
    return pthread_mutex_timedlock(&collector, &deadline) == 0;
}

static void collect(Collection collection)
{
    sort_arrivals_into_queues();
    for (Queue **link = &busy_queues, *queue; (queue = *link);) {
        collect_queue(queue, collection);
        if (queue->oldest)
            link = &queue->next_busy;
        else
            *link = queue->next_busy;
    }
}

void commands_collect(Collection collection)
{
    if (!become_collector(collection))
        return;
    collect(collection);
    pthread_mutex_unlock(&collector);
}

static bool is_held(cl_event event)
{
    for (const Queue *queue = busy_queues; queue; queue = queue->next_busy)
        for (const Command *command = queue->oldest; command; command = command->next)
            if (command->event == event)
                return true;
    return false;
}

INTERCEPT(cl_int, clGetEventInfo, cl_event event, cl_event_info question, size_t room, void *value, size_t *size)
{
    TIMED_CALL(clGetEventInfo);
    if (question != CL_EVENT_REFERENCE_COUNT || !become_collector(COLLECT_ALL))
        return DRIVER(clGetEventInfo, event, question, room, value, size);
    collect(COLLECT_ALL);
    cl_int result = DRIVER(clGetEventInfo, event, question, room, value, size);
    if (result == CL_SUCCESS && value && is_held(event))
        --*(cl_uint *)value;
    pthread_mutex_unlock(&collector);
    return result;
}

void commands_send_counts(void)
{
    static uint64_t last_sent;
    CountRecord due = {kernels_due};
    if (due.count != last_sent && AGENT_SEND(RECORD_KERNELS_DUE, due))
        last_sent = due.count;
}

void commands_abandon(void)
{
    if (failed)
        agent_notice("OpenCL commands that failed, or waited for an event that did, are left out: %" PRIu64 ".",
                     (uint64_t)failed);
    if (unfinished)
        agent_notice("OpenCL commands that had not finished when their process exited are left out: %" PRIu64
                     "; call clFinish first.",
                     (uint64_t)unfinished);
    CountRecord due = {kernels_sent};
    AGENT_SEND(RECORD_KERNELS_DUE, due);
}
