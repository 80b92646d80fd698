/* Follows the program's own signal actions. Each handler, but for those of faults, is entered through a function that
 * counts it, and that the program is not shown. */
#pragma once
#include "sampler/agent/kernel_action.h"

void handlers_note_inherited(void);

/* As SIGNAL_BITs. */
uint64_t handlers_ignored_signals(void);

/* Whether the program takes signals on its signal stacks as it runs, and not just when it crashes or is told to end. */
bool handlers_use_signal_stacks(void);

/* Keeps ticks out of those handlers from now on, for a stack that may have room for one frame only. */
void handlers_keep_ticks_out(void);
bool handlers_are_keeping_ticks_out(void);

uint64_t handlers_count_runs(void);

/* Whether the agent samples, and no handler has run in any thread since the count was `runs`. */
bool handlers_have_been_idle(uint64_t runs);

/* Where the thread was, if a tick's context is only the first instruction of a handler whose signal came with it. */
const ucontext_t *handlers_interrupted_context(const ucontext_t *context);

typedef void Handler(int number, siginfo_t *information, void *context);

/* A call that asks for a signal's action, and may set it. */
typedef struct {
    int number; /* 0 if that is no signal's. */
    Handler *before;
} Change;

/* Before the call: replaces `*handler`, if one is given, with the one that the kernel is to have. */
Change handlers_begin_change(int number, void (**handler)(int));

/* After it: replaces `*old`, if one is given, with the one that the program is to see. */
void handlers_show_old(Change change, void (**old)(int));

/* Reads a signal's new action. Returns whether the signal has begun or ceased to be ignored. */
bool handlers_note_action(int number);
