#include <criterion/criterion.h>

#include "gpu/join/twin_code.h"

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
    cr_expect_null(twin_code_create(CODE(TEN(ADD SPILL SPILL SPILL) RETURN, COPY), original));
    cr_expect_null(twin_code_create(CODE(LOAD_ARGUMENT RETURN, COPY), original));
    cr_expect_null(twin_code_create(CODE(TEN(ADD ROOT ADD ROOT) "\xc5", COPY), original));
    cr_expect_null(twin_code_create(CODE(PADDING, COPY), original));
}
