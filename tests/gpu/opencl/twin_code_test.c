#include <criterion/criterion.h>

#include "gpu/opencl/twin_code.h"

enum { ORIGINAL = 0x1000, COPY = 0x2000 };

#define CODE(text, address) ((FunctionCode){(const uint8_t *)(text), address, sizeof(text) - 1})
#define ENTRY "\x55\x48\x89\xe5"             /* push %rbp; mov %rsp,%rbp */
#define LOAD_ARGUMENT "\x48\x8b\x07"         /* mov (%rdi),%rax */
#define SPILL "\x48\x89\x04\x24"             /* mov %rax,(%rsp) */
#define PADDING "\x0f\x1f\x00"               /* nopl (%rax) */
#define ADD "\xc5\xda\x58\xe0"               /* vaddss %xmm0,%xmm4,%xmm4 */
#define ADD_ELSEWHERE "\xc4\xc1\x62\x58\xd8" /* vaddss %xmm8,%xmm3,%xmm3 */
#define ROOT "\xc5\xda\x51\xe4"              /* vsqrtss %xmm4,%xmm4,%xmm4 */
#define NEAR_BRANCH "\x75\xf6"
#define FAR_BRANCH "\x0f\x85\xf0\xff\xff\xff"
#define RETURN "\xc3"
#define TEN(text) text text text text text text text text text text

Test(twin_code, like_loops_are_paired_in_order_whatever_their_registers_and_padding)
{
    g_autoptr(TwinCode) twins = twin_code_create(
        MACHINE_X86_64,
        CODE(LOAD_ARGUMENT ADD_ELSEWHERE ROOT FAR_BRANCH PADDING ADD SPILL ROOT NEAR_BRANCH RETURN, COPY),
        CODE(ENTRY ADD ROOT NEAR_BRANCH ADD ROOT NEAR_BRANCH RETURN, ORIGINAL));
    cr_assert_not_null(twins);
    cr_expect_eq(twin_code_original(twins, COPY), COPY, "the entry has no twin");
    cr_expect_eq(twin_code_original(twins, COPY + 3), ORIGINAL + 4);
    cr_expect_eq(twin_code_original(twins, COPY + 17), ORIGINAL + 12, "a branch's last byte");
    cr_expect_eq(twin_code_original(twins, COPY + 25), ORIGINAL + 14, "a spill goes with the one before");
    cr_expect_eq(twin_code_original(twins, COPY + 29), ORIGINAL + 18);
    cr_expect_eq(twin_code_original(twins, COPY + 36), COPY + 36, "past the end");
    cr_expect_eq(twin_code_original(twins, ORIGINAL + 4), ORIGINAL + 4);
}

Test(twin_code, unlike_or_unreadable_functions_are_no_twins)
{
    FunctionCode original = CODE(TEN(ADD ROOT ADD ROOT) RETURN, ORIGINAL);
    cr_expect_null(twin_code_create(MACHINE_X86_64, CODE(TEN(ADD SPILL SPILL SPILL) RETURN, COPY), original));
    cr_expect_null(twin_code_create(MACHINE_X86_64, CODE(LOAD_ARGUMENT RETURN, COPY), original));
    cr_expect_null(twin_code_create(MACHINE_X86_64, CODE(TEN(ADD ROOT ADD ROOT) "\xc5", COPY), original));
    cr_expect_null(twin_code_create(MACHINE_X86_64, CODE(PADDING, COPY), original));
}

Test(twin_code, on_aarch64_like_loops_are_paired_whatever_their_registers_and_offsets)
{
    /* stp x29, x30, [sp, #-16]!; ldr s0, [x1]; fadd s0, s0, s1; fsqrt s0, s0; b.ne; ret */
    const uint32_t original[] = {0xa9bf7bfd, 0xbd400020, 0x1e212800, 0x1e21c000, 0x54ffffa1, 0xd65f03c0};
    /* nop; ldr s4, [x2, #8]; fadd s4, s4, s7; str x0, [sp]; fsqrt s5, s4; b.lt; ret */
    const uint32_t copy[] = {0xd503201f, 0xbd400844, 0x1e272884, 0xf90003e0, 0x1e21c085, 0x54ffff8b, 0xd65f03c0};
    g_autoptr(TwinCode) twins =
        twin_code_create(MACHINE_AARCH64, (FunctionCode){(const uint8_t *)copy, COPY, sizeof copy},
                         (FunctionCode){(const uint8_t *)original, ORIGINAL, sizeof original});
    cr_assert_not_null(twins);
    const int twin_of[] = {1, 2, 2, 3, 4, 5};
    for (int i = 0; i < 6; i++)
        cr_expect_eq(twin_code_original(twins, COPY + 4 * (i + 1)), (uint64_t)ORIGINAL + 4 * twin_of[i], "at %d", i);
}
