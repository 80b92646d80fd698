#include <criterion/criterion.h>

#include "gpu/join/twin_code.h"

enum { ORIGINAL = 0x1000, COPY = 0x2000 };

Test(aarch64_twin_code, like_loops_are_paired_whatever_their_registers_and_offsets)
{
    /* stp x29, x30, [sp, #-16]!; ldr s0, [x1]; fadd s0, s0, s1; fsqrt s0, s0; b.ne; ret */
    const uint32_t original[] = {0xa9bf7bfd, 0xbd400020, 0x1e212800, 0x1e21c000, 0x54ffffa1, 0xd65f03c0};
    /* nop; ldr s4, [x2, #8]; fadd s4, s4, s7; str x0, [sp]; fsqrt s5, s4; b.lt; ret */
    const uint32_t copy[] = {0xd503201f, 0xbd400844, 0x1e272884, 0xf90003e0, 0x1e21c085, 0x54ffff8b, 0xd65f03c0};
    g_autoptr(TwinCode) twins = twin_code_create((FunctionCode){(const uint8_t *)copy, COPY, sizeof copy},
                                                 (FunctionCode){(const uint8_t *)original, ORIGINAL, sizeof original});
    cr_assert_not_null(twins);
    const int twin_of[] = {1, 2, 2, 3, 4, 5};
    for (int i = 0; i < 6; i++)
        cr_expect_eq(twin_code_original(twins, COPY + 4 * (i + 1)), (uint64_t)ORIGINAL + 4 * twin_of[i], "at %d", i);
}
