#include <criterion/criterion.h>

#include "report/compare/hot_code.h"
#include "tests/report/compare/made_run.h"

Test(compare_code, instructions_have_the_lengths_and_widths_that_objdump_shows)
{
    static const struct {
        const char *bytes, *text;
        Instruction expected;
    } cases[] = {
        {"\xf2\x44\x0f\x5c\xd9", "subsd", {5, WORK_ON_DATA, WIDTH_SCALAR}},
        {"\x66\x0f\x58\x44\x24\x40", "addpd 0x40(%rsp)", {6, WORK_ON_DATA, WIDTH_128}},
        {"\x66\x0f\x28\xd0", "movapd between registers", {4, WORK_NEUTRAL, WIDTH_SCALAR}},
        {"\x66\x0f\xef\xc9", "pxor", {4, WORK_NEUTRAL, WIDTH_SCALAR}},
        {"\x66\x0f\xfe\xc1", "paddd", {4, WORK_ON_DATA, WIDTH_128}},
        {"\xc5\xdc\x59\x0c\x01", "vmulps ymm", {5, WORK_ON_DATA, WIDTH_256}},
        {"\xc4\xe2\xf1\xb9\xc2", "vfmadd231sd", {5, WORK_ON_DATA, WIDTH_SCALAR}},
        {"\xc4\xe2\xf5\xb8\xc2", "vfmadd231pd ymm", {5, WORK_ON_DATA, WIDTH_256}},
        {"\x62\xf1\xfd\x48\x58\xc1", "vaddpd zmm", {6, WORK_ON_DATA, WIDTH_512}},
        {"\x62\xf1\xfd\x18\x58\xc1", "vaddpd zmm {rn-sae}", {6, WORK_ON_DATA, WIDTH_512}},
        {"\x62\xf1\xfd\x28\x58\xc1", "vaddpd ymm, EVEX", {6, WORK_ON_DATA, WIDTH_256}},
        {"\xc4\xe3\x7d\x19\xd1\x01", "vextractf128", {6, WORK_ON_LANES, WIDTH_256}},
        {"\xc4\xe2\xf9\xf7\xc1", "shlx", {5, WORK_NEUTRAL, WIDTH_SCALAR}},
        {"\x48\xb8\x01\x02\x03\x04\x05\x06\x07\x08", "movabs", {10, WORK_NEUTRAL, WIDTH_SCALAR}},
        {"\x66\xf7\x05\x01\x02\x03\x04\x05\x06", "testw (%rip)", {9, WORK_NEUTRAL, WIDTH_SCALAR}},
        {"\x0f\x85\x61\xff\xff\xff", "jne backwards", {6, WORK_LOOP_END, WIDTH_SCALAR}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const uint8_t *code = (const uint8_t *)cases[i].bytes;
        Instruction found, expected = cases[i].expected;
        cr_expect(instruction_decode_x86_64(code, expected.length, &found) && found.length == expected.length &&
                      found.work == expected.work && found.width == expected.width,
                  "%s", cases[i].text);
        cr_expect_not(instruction_decode_x86_64(code, expected.length - 1, &found), "%s, cut", cases[i].text);
    }
}

Test(compare_code, any_bytes_decode_within_their_size)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 100000; i++) {
        uint8_t code[15];
        size_t prefixes = g_rand_int_range(random, 0, sizeof code + 1);
        for (size_t at = 0; at < sizeof code; at++)
            code[at] = at < prefixes ? 0x66 : g_rand_int(random);
        Instruction found;
        if (instruction_decode_x86_64(code, sizeof code, &found) && (found.length == 0 || found.length > sizeof code))
            cr_assert_fail("length %u", found.length);
    }
}

/* The width with most votes at an address, or WIDTH_COUNT. `before` is the code that ends there, or NULL. */
static VectorWidth judged_width(const char *before, const char *hex)
{
    enum { ADDRESS = 0x100 };
    MadeRun run = made_run_start("app", NULL);
    made_run_code(&run, (MadeCode){.path = "f", .hex = hex, .address = ADDRESS});
    if (before)
        made_run_code(&run, (MadeCode){.path = "f", .hex = before, .address = ADDRESS - strlen(before) / 2});
    g_autoptr(ProfileBuilder) builder = run.builder;
    g_autoptr(Profile) profile = profile_builder_take_batch(builder);
    g_autofree WidthVotes *votes = hot_code_widths(profile);
    VectorWidth most = WIDTH_SCALAR;
    for (VectorWidth width = WIDTH_128; width < WIDTH_COUNT; width++)
        most = votes[1].counts[width] > votes[1].counts[most] ? width : most;
    return votes[1].counts[most] ? most : WIDTH_COUNT;
}

#define LOOP_END "483d0040000075e6" /* cmp; jne */

Test(compare_code, samples_at_a_loops_end_are_judged_by_their_neighbours)
{
    cr_expect_eq(judged_width("0f58c8", LOOP_END "c3"), WIDTH_128, "after addps");
    cr_expect_eq(judged_width("f30f58c8", LOOP_END "0f12c1"), WIDTH_SCALAR, "after addss");
    cr_expect_eq(judged_width("0f58c8ffc0ffc1ffc2ffc3ffc6", LOOP_END "c3"), WIDTH_128, "after addps and five counters");
    cr_expect_eq(judged_width("4801d0", LOOP_END "c3"), WIDTH_SCALAR, "after add");
    cr_expect_eq(judged_width(NULL, LOOP_END "0f28c10f12c10f"), WIDTH_128, "before movhlps");
    cr_expect_eq(judged_width(NULL, LOOP_END "c4e37d19d101c5"), WIDTH_256, "before vextractf128");
    cr_expect_eq(judged_width(NULL, LOOP_END "0f1107"), WIDTH_COUNT, "before a store that is not of the loop");
    cr_expect_eq(judged_width(NULL, "0f28d00fc6d055f30f58d1"), WIDTH_SCALAR, "adding lanes one by one");
}
