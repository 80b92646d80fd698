/* The cause of an interrupted system call: a ptrace stop, or a signal.
 *
 * A thread that has just come back from a handler looks the same as one that has just come back from the call, but its
 * first argument is lost, and the program must see the interruption. */
#pragma once
#include "sampler/ptrace/processor.h"

/* Whether the call may have been cut short, judged by its number, arguments and result alone. */
bool interruption_is_possible(const SystemCall *call);

/* Whether the frame of a handler that returned to these very `registers` still lies below `sp`. */
bool interruption_left_signal_frame(pid_t tid, uint64_t sp, const void *registers, size_t size);

/* For a call that failed with EINTR and left no such frame. */
bool interruption_was_by_stop(pid_t tid, const SystemCall *call);
