#include "sampler/timer/letter_samples.h"

G_STATIC_ASSERT((int)SAMPLED_REGISTERS <= (int)PAYLOAD_REGISTERS);

RawSample letter_sample(const Letter *letter, Registers *registers)
{
    const Message *message = &letter->message;
    uint32_t python_start = payload_python_start(message->size);
    *registers = registers_from_perf(letter->payload->registers);
    return (RawSample){.thread = {message->pid, message->tid, message->time_ns},
                       .registers = registers,
                       .in_kernel = message->in_kernel,
                       .held = letter_is_held(letter),
                       .stack = letter->payload->bytes,
                       .stack_size = message->size,
                       .stack_capacity = message->size,
                       .is_copy_final = !letter_is_held(letter),
                       .python = message->python_size ? letter->payload->bytes + python_start : NULL,
                       .python_size = MIN(message->python_size, PAYLOAD_BYTES - python_start)};
}
