/* Counts and times the program's OpenCL calls, and reports those that wait for the device. Thread-safe. */
#pragma once
#include "gpu/agent/call_times.h"

typedef struct Function {
    const char *name;
    struct Function *next; /* Among those that have been called. */
    atomic_bool listed, blocks;
    CallTimes times;
} Function;

typedef struct {
    Function *function;
    uint64_t start_ns;
    uint64_t end_ns; /* If set, the rest of the call is the layer's own work. */
    uint64_t stack;  /* If it waits. */
    bool waits, wait_was_sent, sets_up, rebuilds;
} Call;

/* Declares `call`, which lasts until the function returns. */
#define TIMED_CALL(function_name)                                                                                      \
    static Function function = {.name = #function_name};                                                               \
    __attribute__((cleanup(call_end), unused)) Call call = call_begin(&function)

/* As TIMED_CALL, for a call that starts the driver, makes a context or builds a program. */
#define SET_UP_CALL(function_name)                                                                                     \
    TIMED_CALL(function_name);                                                                                         \
    call.sets_up = true

Call call_begin(Function *function);
void call_end(Call *call);

/* The rest of the call is spent waiting for the device. */
void call_begin_wait(Call *call);

uint32_t call_thread(void);

/* Once, when recording begins. */
void calls_send_early_set_up(void);

/* Only while recording, on one thread at a time. */
void calls_send_totals(void);

/* In a forked child, where nothing is yet counted. */
void calls_forget(void);
