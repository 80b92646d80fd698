/* Moves a sample from the instruction that it landed on to the one that took the time, as
 * base/isa/previous_instruction.h finds it. Not thread-safe. */
#pragma once
#include "sampler/unwind/unwinder.h"

typedef struct Skid Skid;

Skid *skid_create(void);
void skid_destroy(Skid *skid);

/* `leaf`, with the address and point of the instruction to blame. It stays as it is in code that has no file or no
 * unwind table or sized symbol, and in a large program for the first few samples of a function. */
UnwoundFrame skid_undo(Skid *skid, UnwoundFrame leaf);
