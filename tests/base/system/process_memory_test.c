#include "base/system/process_memory.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void expect_peek_to_stop_at_a_hole(void)
{
    size_t page = getpagesize();
    char *pages = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), copy[16];
    munmap(pages + page, page);
    char *last = memcpy(pages + page - sizeof "end", "end", sizeof "end");
    cr_expect_eq(process_memory_peek(getpid(), (uintptr_t)last, copy, sizeof copy), sizeof "end");
    cr_expect_str_eq(copy, "end");
    cr_expect_not(process_memory_read(getpid(), (uintptr_t)last, copy, sizeof copy));
    cr_expect(process_memory_peek(getpid(), (uintptr_t)pages + page, copy, sizeof copy) == -1 && errno == EFAULT);
}

Test(process_memory, a_peek_stops_at_a_hole)
{
    expect_peek_to_stop_at_a_hole();
}

Test(process_memory, a_peek_is_the_same_where_the_call_is_refused)
{
    struct sock_filter code[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                 BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
                                 BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                 BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {sizeof code / sizeof *code, code};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
        cr_skip_test("needs seccomp filters");
    char original = 'x', copy;
    cr_expect_not(process_memory_read(getpid(), (uintptr_t)&original, &copy, 1));
    expect_peek_to_stop_at_a_hole();
}
