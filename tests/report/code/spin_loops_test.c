#include "report/code/spin_loops.h"

#include <criterion/criterion.h>

#include "tests/report/compare/made_run.h"

static bool spins(const char *hex)
{
    MadeRun run = made_run_start("app", NULL);
    made_run_code(&run, (MadeCode){.path = "f", .hex = hex});
    g_autoptr(ProfileBuilder) builder = run.builder;
    g_autoptr(Profile) profile = profile_builder_take_batch(builder);
    return spin_loop_is_at(profile, profile_row(profile, TABLE_INSTRUCTION, 1));
}

Test(spin_loops, on_x86_64_are_known_by_a_pause_or_the_count_after_it)
{
    cr_expect(spins("39d075a3f390"), "cmp, jne, pause");
    cr_expect(spins("4883c2014839ca75ef"), "add $1 to rdx, cmp, jne");
    cr_expect_not(spins("4883c0014839d072f0"), "add $1, cmp, jb");
    cr_expect_not(spins("4c8b25f3900300"), "a displacement with the bytes of a pause");
}
