#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

#include "sampler/ptrace_processor.h"

enum { CODE_SEGMENT_32 = 0x23, CLOSE_32 = 6 };

static SystemCall call_of(const struct user_regs_struct *r)
{
    if ((int)r->orig_rax < 0)
        return (SystemCall){.number = NO_CALL};
    if (r->cs == CODE_SEGMENT_32)
        return (SystemCall){.number = r->orig_rax == CLOSE_32 ? SYS_close : FOREIGN_CALL, .result = (int)r->rax};
    return (SystemCall){r->orig_rax, {r->rdi, r->rsi, r->rdx, r->r10, r->r8, r->r9}, r->rax};
}

bool ptrace_read_state(pid_t tid, StoppedState *state)
{
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &r) != 0)
        return false;
    *state = (StoppedState){.registers = {{r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9, r.r10,
                                           r.r11, r.r12, r.r13, r.r14, r.r15, r.rip}},
                            .is_32_bit = r.cs == CODE_SEGMENT_32,
                            .call = call_of(&r)};
    return true;
}

bool ptrace_set_call_result(pid_t tid, int64_t result)
{
    return ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rax), result) == 0;
}
