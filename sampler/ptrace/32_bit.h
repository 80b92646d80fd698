/* The system calls of 32-bit code, which have other numbers and narrower structures. */
#pragma once
#include <sys/socket.h>

#include "sampler/ptrace/processor.h"

typedef struct {
    short narrow, own; /* A 32-bit call's number, and the <sys/syscall.h> call whose arguments begin the same. */
} CallPair;

/* `pairs` ends with zeros, and need not have the calls that all 32-bit processors number alike. */
SystemCall ptrace_32_bit_call(const CallPair *pairs, uint32_t number, const uint32_t arguments[6], int32_t result);

/* These read a structure of `call`, of either width, from the thread's memory. */
bool ptrace_read_vector(uint32_t tid, const SystemCall *call, uint64_t address, struct iovec *pieces, size_t count);
bool ptrace_read_message(uint32_t tid, const SystemCall *call, uint64_t address, struct msghdr *message);
