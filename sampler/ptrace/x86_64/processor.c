#include <linux/net.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

#include "base/system/process_memory.h"
#include "sampler/ptrace/32_bit.h"

enum { CODE_SEGMENT_32 = 0x23, SOCKETCALL_32 = 102 };

static const CallPair CALLS_32[] = {{333, SYS_preadv},   {355, SYS_getrandom}, {369, SYS_sendto},  {370, SYS_sendmsg},
                                    {371, SYS_recvfrom}, {372, SYS_recvmsg},   {378, SYS_preadv2}, {0, 0}};

/* socketcall(2) takes one of these numbers, and an array of the arguments. */
static const CallPair SOCKET_CALLS[] = {{SYS_SEND, SYS_sendto},
                                        {SYS_SENDTO, SYS_sendto},
                                        {SYS_RECV, SYS_recvfrom},
                                        {SYS_RECVFROM, SYS_recvfrom},
                                        {SYS_SENDMSG, SYS_sendmsg},
                                        {SYS_RECVMSG, SYS_recvmsg},
                                        {0, 0}};

static SystemCall call_32_of(pid_t tid, const struct user_regs_struct *r)
{
    uint32_t arguments[6] = {r->rbx, r->rcx, r->rdx, r->rsi, r->rdi, r->rbp}, operation = r->rbx;
    if (r->orig_rax == SOCKETCALL_32 && operation >= SYS_SEND &&
        process_memory_read(tid, (uint32_t)r->rcx, arguments, 4 * sizeof *arguments))
        return ptrace_32_bit_call(SOCKET_CALLS, operation, arguments, (int32_t)r->rax);
    return ptrace_32_bit_call(CALLS_32, r->orig_rax, arguments, (int32_t)r->rax);
}

static SystemCall call_of(pid_t tid, const struct user_regs_struct *r)
{
    if ((int)r->orig_rax < 0)
        return (SystemCall){.number = NO_CALL};
    if (r->cs == CODE_SEGMENT_32)
        return call_32_of(tid, r);
    return (SystemCall){r->orig_rax, {r->rdi, r->rsi, r->rdx, r->r10, r->r8, r->r9}, .result = r->rax};
}

bool ptrace_read_state(pid_t tid, StoppedState *state)
{
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &r) != 0)
        return false;
    *state = (StoppedState){.registers = {{r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9, r.r10,
                                           r.r11, r.r12, r.r13, r.r14, r.r15, r.rip},
                                          r.eflags},
                            .is_32_bit = r.cs == CODE_SEGMENT_32,
                            .call = call_of(tid, &r)};
    return true;
}

bool ptrace_set_call_result(pid_t tid, int64_t result)
{
    return ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rax), result) == 0;
}

/* The kernel looks at the result after the stop. */
bool ptrace_repeat_call(pid_t tid, const SystemCall *call)
{
    return ptrace_set_call_result(tid, call->result < 0 ? -ERESTARTNOHAND : -ERESTARTNOINTR);
}
