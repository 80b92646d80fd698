/* Profiles from AArch64 read the same on any processor. The words are the assembler's. */
#include <criterion/criterion.h>

#include "report/code/spin_loops.h"
#include "report/compare/hot_code.h"
#include "tests/report/compare/made_run.h"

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
