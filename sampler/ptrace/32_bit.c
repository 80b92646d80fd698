#include "sampler/ptrace/32_bit.h"

#include "base/system/process_memory.h"
#include <sys/syscall.h>

static const CallPair COMMON_PAIRS[] = {{3, SYS_read},     {4, SYS_write},     {6, SYS_close}, {145, SYS_readv},
                                        {146, SYS_writev}, {180, SYS_pread64}, {0, 0}};

static long translate(const CallPair *pairs, uint32_t number, long otherwise)
{
    while (pairs->narrow && (uint32_t)pairs->narrow != number)
        pairs++;
    return pairs->narrow ? pairs->own : otherwise;
}

SystemCall ptrace_32_bit_call(const CallPair *pairs, uint32_t number, const uint32_t arguments[6], int32_t result)
{
    SystemCall call = {.number = translate(pairs, number, translate(COMMON_PAIRS, number, FOREIGN_CALL)),
                       .result = result,
                       .is_32_bit = true};
    for (size_t i = 0; i < G_N_ELEMENTS(call.arguments); i++)
        call.arguments[i] = arguments[i];
    return call;
}

bool ptrace_read_vector(uint32_t tid, const SystemCall *call, uint64_t address, struct iovec *pieces, size_t count)
{
    if (!call->is_32_bit)
        return process_memory_read(tid, address, pieces, count * sizeof *pieces);
    g_autofree uint32_t *words = g_new(uint32_t, 2 * count);
    if (!process_memory_read(tid, address, words, 2 * count * sizeof *words))
        return false;
    for (size_t i = 0; i < count; i++)
        pieces[i] = (struct iovec){(void *)(uintptr_t)words[2 * i], words[2 * i + 1]};
    return true;
}

bool ptrace_read_message(uint32_t tid, const SystemCall *call, uint64_t address, struct msghdr *message)
{
    struct {
        uint32_t name, name_size, pieces, count, control;
    } narrow;
    if (!call->is_32_bit)
        return process_memory_read(tid, address, message, sizeof *message);
    if (!process_memory_read(tid, address, &narrow, sizeof narrow))
        return false;
    *message = (struct msghdr){.msg_iov = (void *)(uintptr_t)narrow.pieces,
                               .msg_iovlen = narrow.count,
                               .msg_control = (void *)(uintptr_t)narrow.control};
    return true;
}
