/* The agent's end of the sample area. Call these between agent_enter and agent_leave. What finds no slot is lost. */
#pragma once
#include "sampler/agent/agent.h"

/* Fills in the time; and unless they are given, the ids and name of the calling thread. */
void messages_send(Message message);

/* gpprof reads a process's mappings itself when a sample needs them, but that may be too late for a process that is
 * about to end, exec or unload code. */
void messages_send_maps(void);
void messages_send_maps_if_sampled(void);
void messages_send_unload(void);

/* The slot of a sample that the caller is to fill and send, or -1. */
int messages_claim_sample(uint32_t tid);

/* With `hold`, waits for gpprof to unwind the live stack, unless it has lately failed to come. Returns how long it
 * waited for a gpprof that came, or 0. */
uint64_t messages_send_sample(int slot, Message message, bool hold);
