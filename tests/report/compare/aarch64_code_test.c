/* Profiles from AArch64 read the same on any processor. The words are the assembler's. */
#include <criterion/criterion.h>

#include "report/code/spin_loops.h"
#include "report/compare/hot_code.h"
#include "tests/report/compare/made_run.h"

Test(aarch64_code, instructions_have_their_widths)
{
    static const struct {
        uint32_t word;
        const char *text;
        Work work;
        VectorWidth width;
    } cases[] = {
        {0x1e612800, "fadd d", WORK_ON_DATA, WIDTH_SCALAR},
        {0x1f420020, "fmadd d", WORK_ON_DATA, WIDTH_SCALAR},
        {0x4e61d400, "fadd v.2d", WORK_ON_DATA, WIDTH_128},
        {0x4fa21020, "fmla v.4s by a lane", WORK_ON_DATA, WIDTH_128},
        {0x4ea18400, "add v.4s", WORK_ON_DATA, WIDTH_128},
        {0x0e21d400, "fadd v.2s", WORK_NEUTRAL, WIDTH_SCALAR},
        {0xfc617800, "ldr d", WORK_ON_DATA, WIDTH_SCALAR},
        {0x3cc10400, "ldr q", WORK_ON_DATA, WIDTH_128},
        {0xad000400, "stp q", WORK_ON_DATA, WIDTH_128},
        {0x6d400400, "ldp d", WORK_ON_DATA, WIDTH_SCALAR},
        {0x4c408c00, "ld2", WORK_ON_DATA, WIDTH_128},
        {0x4ea11c20, "mov v", WORK_NEUTRAL, WIDTH_SCALAR},
        {0x6f00e400, "movi", WORK_NEUTRAL, WIDTH_SCALAR},
        {0x1e604020, "fmov", WORK_NEUTRAL, WIDTH_SCALAR},
        {0x7e70d800, "faddp d", WORK_ON_LANES, WIDTH_128},
        {0x4eb1b800, "addv", WORK_ON_LANES, WIDTH_128},
        {0x5e180401, "mov d, v.d[1]", WORK_ON_LANES, WIDTH_128},
        {0x4ec23820, "zip1", WORK_ON_LANES, WIDTH_128},
        {0xa5e14000, "ld1d z", WORK_ON_DATA, WIDTH_256},
        {0x65e20020, "fmla z", WORK_ON_DATA, WIDTH_256},
        {0x25a0c020, "add z, #1", WORK_ON_DATA, WIDTH_256},
        {0x04f0e3e1, "incd", WORK_NEUTRAL, WIDTH_SCALAR},
        {0x25e21c20, "whilelo", WORK_NEUTRAL, WIDTH_SCALAR},
        {0x54ffffe1, "b.ne backwards", WORK_LOOP_END, WIDTH_SCALAR},
        {0x91000400, "add x", WORK_NEUTRAL, WIDTH_SCALAR},
        {0xd65f03c0, "ret", WORK_LEAVES, WIDTH_SCALAR},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Instruction found;
        cr_expect(instruction_decode_aarch64((const uint8_t *)&cases[i].word, 4, WIDTH_256, &found) &&
                      found.work == cases[i].work && found.width == cases[i].width,
                  "%s", cases[i].text);
    }
}

static ProfileBuilder *run_with(const char *processor, const char *hex)
{
    MadeRun run = made_run_start("app", NULL);
    profile_builder_run(run.builder)->system = "Linux 6 aarch64";
    profile_builder_run(run.builder)->processor = processor;
    made_run_code(&run, (MadeCode){.path = "f", .hex = hex});
    return run.builder;
}

Test(aarch64_code, sve_is_as_wide_as_the_recording_processor_had_it)
{
    const char *names[] = {"Arm Neoverse V2, 128-bit SVE", "Arm Neoverse V1, 256-bit SVE",
                           "Fujitsu A64FX, 512-bit SVE"};
    for (int i = 0; i < 3; i++) {
        g_autoptr(ProfileBuilder) builder = run_with(names[i], "0040e1a52000e265e1e3f004201ce2");
        g_autoptr(Profile) profile = profile_builder_take_batch(builder);
        g_autofree WidthVotes *votes = hot_code_widths(profile);
        cr_expect_eq(votes[1].counts[WIDTH_128 + i], 2, "%s", names[i]);
    }
}

static bool spins(const char *hex)
{
    g_autoptr(ProfileBuilder) builder = run_with(NULL, hex);
    g_autoptr(Profile) profile = profile_builder_take_batch(builder);
    return spin_loop_is_at(profile, profile_row(profile, TABLE_INSTRUCTION, 1));
}

Test(aarch64_code, a_spin_loop_is_known_at_each_of_its_instructions)
{
    /* ldr w; cmp; b.ne out; add #1; cmp; b.ne back; and after it adrp, mov */
    const char *loop = "620240b9df02026b01fcff54000400911f0001eb61ffff5435020090e303162a";
    for (size_t i = 0; i < 6; i++) {
        g_autofree char *window = g_strndup(loop + 8 * i, 24);
        cr_expect(spins(window), "at %zu", i);
    }
    cr_expect(spins("3f2003d5"), "yield");
    cr_expect_not(spins("84040091050cc49a97ffff17"), "add, sdiv, b");
    cr_expect_not(spins("f3900091e303162ae303162a"), "bytes that would be a pause on x86-64");
}
