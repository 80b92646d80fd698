/* The host agent's samples, as the sink takes them. */
#pragma once
#include "sampler/sink/sample_sink.h"
#include "sampler/timer/mailbox.h"

/* `registers` is room for the sample's. Its stacks are the letter's, and last until that is released. */
RawSample letter_sample(const Letter *letter, Registers *registers);
