/* Follows each command from its enqueuing to its end, by holding its event, and then sends its launch and its times.
 * Memory follows the commands in flight. Thread-safe, and an enqueuing thread never waits for another. */
#pragma once
#include "gpu/agent/opencl/calls.h"
#include "gpu/agent/opencl/queues.h"
#include "gpu/agent/records.h"

typedef struct {
    Call *call;
    Queue *queue;    /* NULL if the command is not followed. */
    cl_event *event; /* What to give the driver. */
    cl_event own_event;
} Enqueuing;

/* The last parameters of a function that enqueues on `queue`, the beginning of its body, which declares `call` and
 * `enqueuing`, and its last arguments to the driver. */
#define WAIT_LIST_AND_EVENT cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define ENQUEUING(function_name, blocking)                                                                             \
    TIMED_CALL(function_name);                                                                                         \
    Enqueuing enqueuing;                                                                                               \
    commands_begin(&enqueuing, &call, queue, blocking, event)
#define EVENTS wait_count, wait_list, enqueuing.event

void commands_begin(Enqueuing *enqueuing, Call *call, cl_command_queue queue, bool blocking, cl_event *event);

/* Whether the driver took a command that is to be followed. If so, and only then, call commands_follow. */
bool commands_accepted(const Enqueuing *enqueuing, cl_int result);

/* `operation` says what the command does; its times and place are filled in. */
void commands_follow(Enqueuing *enqueuing, OperationRecord operation);

/* For work that a call does with no command, and so with no event to time it. It must be recording. */
void commands_add_untimed(Call *call, const Device *device, OperationRecord operation);

/* Those that have been enqueued and have not failed. */
uint64_t commands_kernel_count(void);

bool commands_are_in_flight(void);

typedef enum {
    COLLECT_OLDEST, /* Of each queue, up to its first unfinished command; nothing if another thread is at it. */
    COLLECT_ALL,
} Collection;

/* Sends the finished commands and lets go of their events. */
void commands_collect(Collection collection);

/* Tells gpprof how many kernels are due, so that it can say what a crash has lost. On one thread at a time. */
void commands_send_counts(void);

/* At exit: says what failed or never finished. Calls no function of the driver's. */
void commands_abandon(void);
