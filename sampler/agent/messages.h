/* The agent's end of the sample area, for use between agent_enter and agent_leave. With no slot, a message is lost. */
#pragma once
#include "sampler/agent/agent.h"

/* Fills in the time; and unless they are given, the ids of the calling thread and, for the timer, its name. */
void messages_send(Message message);

/* gpprof reads a process's mappings itself when a sample needs them, but that may be too late for a process that is
 * about to end, exec or unload code. */
void messages_send_maps(void);
void messages_send_maps_if_sampled(void);
void messages_send_unload(void);

/* The slot of a sample that the caller is to fill and send, or -1. */
int messages_claim_sample(uint32_t tid);

/* With `hold`, waits for gpprof to unwind the live stack, unless gpprof has not run since a hold timed out. Returns how
 * long the thread waited, or 0 if it did not wait or gave up. */
uint64_t messages_send_sample(int slot, Message message, bool hold);
