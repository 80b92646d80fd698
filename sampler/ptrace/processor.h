/* What the ptrace sampler needs to know of the processor. Each function takes a thread that is in a ptrace stop. */
#pragma once
#include <sys/types.h>

#include "sampler/unwind/processor.h"

enum { NO_CALL = -1, FOREIGN_CALL = -2 };

/* The kernel's own error numbers, which only a tracer sees. */
enum { ERESTARTSYS = 512, ERESTARTNOINTR = 513, ERESTARTNOHAND = 514, ERESTART_RESTARTBLOCK = 516 };

/* Linux moves no more in one call. */
enum { MAX_CALL_BYTES = 0x7ffff000 };

/* The system call that a stopped thread is returning from. */
typedef struct {
    long number; /* As in <sys/syscall.h>, or NO_CALL, or FOREIGN_CALL for most calls of 32-bit code. */
    uint64_t arguments[6];
    int64_t result;
    bool is_32_bit;
    bool must_be_left; /* The stop did not cut the call short, or its first argument is not known. */
} SystemCall;

typedef struct {
    Registers registers;
    bool is_32_bit;
    SystemCall call;
    /* A long call that starts again is left to run undisturbed, between two stops. */
    bool begins_long_call, ends_long_call;
} StoppedState;

bool ptrace_read_state(pid_t tid, StoppedState *state);
bool ptrace_set_call_result(pid_t tid, int64_t result);

/* Makes a call that failed with EINTR, or moved some bytes, start again when the thread goes on. A signal with a
 * handler still gives EINTR. */
bool ptrace_repeat_call(pid_t tid, const SystemCall *call);
