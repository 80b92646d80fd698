/* By the time of a stop, the kernel has forgotten the system call, and has moved the PC back onto a call that it means
 * to restart. So a call is known by the instruction at or before the PC, and gpprof restarts a call by moving the PC
 * itself. */
#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "sampler/ptrace/32_bit.h"
#include "sampler/ptrace/aarch64/interruption.h"

enum { CALL_NUMBER = 8, ARGUMENTS = 6 };
enum { CALL_NUMBER_32 = 7, SP_32 = 13, PC_32 = 15, STATUS_32 = 16, FIRST_ARGUMENT_32 = 17, THUMB_STATE = 1 << 5 };

#define ARM_SYSTEM_CALL 0xef000000U
#define THUMB_SYSTEM_CALL 0xdf00U

static const CallPair CALLS_32[] = {{177, SYS_rt_sigtimedwait},
                                    {245, SYS_io_getevents},
                                    {252, SYS_epoll_pwait},
                                    {283, SYS_connect},
                                    {285, SYS_accept},
                                    {289, SYS_sendto},
                                    {290, SYS_sendto},
                                    {291, SYS_recvfrom},
                                    {292, SYS_recvfrom},
                                    {296, SYS_sendmsg},
                                    {297, SYS_recvmsg},
                                    {298, SYS_semop},
                                    {312, SYS_semtimedop},
                                    {346, SYS_epoll_pwait},
                                    {361, SYS_preadv},
                                    {365, SYS_recvmmsg},
                                    {366, SYS_accept4},
                                    {374, SYS_sendmmsg},
                                    {384, SYS_getrandom},
                                    {392, SYS_preadv2},
                                    {420, SYS_semtimedop},
                                    {421, SYS_rt_sigtimedwait},
                                    {426, SYS_io_uring_enter},
                                    {441, SYS_epoll_pwait},
                                    {0, 0}};

/* NT_PRSTATUS, whose size tells 32-bit code from 64-bit. */
typedef struct {
    union {
        uint64_t wide[REGISTER_COUNT + 1];
        uint32_t narrow[FIRST_ARGUMENT_32 + 1];
    };
    bool is_32_bit;
} RegisterSet;

static bool get_registers(pid_t tid, RegisterSet *set)
{
    struct iovec space = {set->wide, sizeof set->wide};
    bool read = ptrace(PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &space) == 0;
    set->is_32_bit = space.iov_len == sizeof set->narrow;
    return read;
}

static bool set_registers(pid_t tid, RegisterSet *set)
{
    struct iovec space = {set->wide, set->is_32_bit ? sizeof set->narrow : sizeof set->wide};
    return ptrace(PTRACE_SETREGSET, tid, (long)NT_PRSTATUS, &space) == 0;
}

static unsigned call_bytes(const RegisterSet *set)
{
    return set->is_32_bit && set->narrow[STATUS_32] & THUMB_STATE ? 2 : 4;
}

static bool is_call_at(pid_t tid, const RegisterSet *set, uint64_t pc)
{
    /* An aligned word never runs off its page. */
    uint64_t word = (uint64_t)ptrace(PTRACE_PEEKTEXT, tid, pc - pc % sizeof word, NULL) >> 8 * (pc % sizeof word);
    if (call_bytes(set) == 2)
        return (uint16_t)word == THUMB_SYSTEM_CALL;
    if (set->is_32_bit)
        return (uint32_t)word == ARM_SYSTEM_CALL;
    IsaInstruction instruction;
    return isa_decode(PROCESSOR, (const uint8_t *)&word, SYSTEM_CALL_BYTES, &instruction) &&
           instruction.purpose == PURPOSE_SYSTEM_CALL;
}

/* The result has replaced the first argument in x0, and no register set has the kernel's copy. The kernel shows its
 * copy at a seccomp stop, so this stop is disguised as one for a moment. Setting the call's number, for /proc to show
 * the copy, makes newer kernels overwrite it with the result. */
static bool read_first_argument(pid_t tid, SystemCall *call)
{
    siginfo_t own;
    if (ptrace(PTRACE_GETSIGINFO, tid, NULL, &own) != 0)
        return false;
    siginfo_t as_seccomp = own;
    as_seccomp.si_code = SIGTRAP | PTRACE_EVENT_SECCOMP << 8;
    struct __ptrace_syscall_info shown = {0};
    if (ptrace(PTRACE_SETSIGINFO, tid, NULL, &as_seccomp) != 0)
        return false;
    ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof shown, &shown);
    ptrace(PTRACE_SETSIGINFO, tid, NULL, &own);
    call->arguments[0] = shown.seccomp.args[0];
    return shown.op == PTRACE_SYSCALL_INFO_SECCOMP;
}

static SystemCall call_in_registers(const RegisterSet *set)
{
    uint32_t arguments[ARGUMENTS];
    if (set->is_32_bit) {
        memcpy(arguments, set->narrow, sizeof arguments);
        arguments[0] = set->narrow[FIRST_ARGUMENT_32];
        return ptrace_32_bit_call(CALLS_32, set->narrow[CALL_NUMBER_32], arguments, (int32_t)set->narrow[0]);
    }
    SystemCall call = {.number = MAX((int)set->wide[CALL_NUMBER], FOREIGN_CALL), .result = (int64_t)set->wide[0]};
    memcpy(call.arguments, set->wide, sizeof call.arguments);
    return call;
}

static SystemCall call_of(pid_t tid, const RegisterSet *set, const Registers *registers)
{
    uint64_t pc = registers->values[REGISTER_PC];
    SystemCall call = call_in_registers(set);
    if (!is_call_at(tid, set, pc - call_bytes(set))) {
        call.result = -ERESTARTSYS;
        return is_call_at(tid, set, pc) ? call : (SystemCall){.number = NO_CALL};
    }
    size_t saved_bytes = set->is_32_bit ? STATUS_32 * sizeof *set->narrow : sizeof *registers;
    call.must_be_left = !interruption_is_possible(&call) ||
                        interruption_left_signal_frame(tid, registers->values[REGISTER_SP], set->wide, saved_bytes) ||
                        !(set->is_32_bit || read_first_argument(tid, &call));
    return call;
}

bool ptrace_read_state(pid_t tid, StoppedState *state)
{
    RegisterSet set;
    if (!get_registers(tid, &set))
        return false;
    *state = (StoppedState){.is_32_bit = set.is_32_bit};
    if (set.is_32_bit) {
        state->registers.values[REGISTER_SP] = set.narrow[SP_32];
        state->registers.values[REGISTER_PC] = set.narrow[PC_32];
    } else {
        memcpy(state->registers.values, set.wide, sizeof state->registers.values);
    }
    state->call = call_of(tid, &set, &state->registers);
    return true;
}

static bool replace_x0(pid_t tid, uint64_t value, bool moves_back)
{
    RegisterSet set;
    if (!get_registers(tid, &set))
        return false;
    unsigned distance = moves_back ? call_bytes(&set) : 0;
    if (set.is_32_bit) {
        set.narrow[0] = value;
        set.narrow[PC_32] -= distance;
    } else {
        set.wide[0] = value;
        set.wide[REGISTER_PC] -= distance;
    }
    return set_registers(tid, &set);
}

bool ptrace_set_call_result(pid_t tid, int64_t result)
{
    return replace_x0(tid, result, false);
}

bool ptrace_repeat_call(pid_t tid, const SystemCall *call)
{
    if (call->result == -EINTR && !interruption_was_by_stop(tid, call))
        return false;
    /* A call such as epoll_pwait has left its own signal mask in place, and this puts the thread's mask back. Otherwise
     * a signal that comes now would be handled before the call, which would then sleep through it. */
    uint64_t mask;
    if (ptrace(PTRACE_GETSIGMASK, tid, sizeof mask, &mask) == 0)
        ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &mask);
    return replace_x0(tid, call->arguments[0], true);
}
