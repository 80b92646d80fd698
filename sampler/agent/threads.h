/* Each thread's timer, on its own CPU clock, and its signal stack, since the thread's stack may have no room for a
 * signal's frame. The program is not shown the agent's signal stack. A signal stack that the program regularly uses
 * takes its place. */
#pragma once
#include <signal.h>

#include "sampler/agent/ticks.h"

typedef struct Thread Thread;

/* Call these three before the agent has started any other thread. */
bool threads_adopt_first(void);       /* False if there is no memory for the thread. Any others go unsampled. */
uint32_t threads_forget_others(void); /* After a fork. Returns the tid that the caller had in the parent. */
void threads_start_timer(void);

/* For a thread that is about to be created; NULL if it is not to be sampled. Pass the result to threads_run, as the new
 * thread's argument, or to threads_abandon if the thread could not be created. */
Thread *threads_prepare(void *(*function)(void *), void *argument);
void *threads_run(void *data);
void threads_abandon(Thread *thread);

/* NULL for a thread that the agent did not start. */
const Ticks *threads_own_ticks(void);

/* Returns how many timers there were. */
unsigned threads_delete_timers(void);

/* Stops the calling thread's timer, or starts it again. No tick comes once the pause has returned. */
void threads_pause_own(void);
void threads_resume_own(void);

/* As a pause, and also for the thread's own clock, which is slow to start again. Between agent_enter and agent_leave.
 */
void threads_stop_own(void);
void threads_restart_own(void);

/* For the calling thread, between agent_enter and agent_leave. */
void threads_choose_signal_stack(void);

/* Whether the agent's signal is to be handled on a signal stack. */
bool threads_have_signal_stacks(void);

/* As ticks_take_from_clock, and replaces the calling thread's clock when that is due. */
void threads_take_own_clocks_tick(Ticks *ticks, const ucontext_t *context);
