/* The program's own signal actions, as the agent follows them. Each handler, except those of faults, is entered through
 * a wrapper that counts its runs. The program is not shown the wrapper. */
#pragma once
#include "sampler/agent/kernel_action.h"

void handlers_note_inherited(void);

/* As SIGNAL_BITs. */
uint64_t handlers_ignored_signals(void);

/* Whether the program takes signals on its signal stacks as it runs, and not just when it crashes or is told to end. */
bool handlers_use_signal_stacks(void);

/* From now on, blocks ticks in the handlers that use a signal stack, which may have room for one frame only. */
void handlers_keep_ticks_out(void);
bool handlers_are_keeping_ticks_out(void);

uint64_t handlers_count_runs(void);

/* Whether the agent samples, and no handler has run in any thread since the count was `runs`. */
bool handlers_have_been_idle(uint64_t runs);

/* The thread's real context, if a tick came with another signal and `context` is just the start of its handler. */
const ucontext_t *handlers_interrupted_context(const ucontext_t *context);

typedef void Handler(int number, siginfo_t *information, void *context);

/* A call that asks for a signal's action, and may set it. */
typedef struct {
    int number; /* 0 if the call names no valid signal. */
    Handler *before;
} Change;

/* Before the call: replaces `*handler`, if one is given, with the handler that the kernel is to have. */
Change handlers_begin_change(int number, void (**handler)(int));

/* After the call: replaces `*old`, if one is given, with the handler that the program is to see. */
void handlers_show_old(Change change, void (**old)(int));

/* Reads a signal's new action. Returns whether the signal has begun or ceased to be ignored. */
bool handlers_note_action(int number);
