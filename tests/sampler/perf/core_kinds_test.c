/* Made sysfs trees, after the kernel's intel-hybrid.txt and its Arm PMU driver. */
#include <criterion/criterion.h>
#include <glib/gstdio.h>

#include "sampler/perf/core_kinds.h"

/* `files` are paths and their contents, in turn. */
static GArray *read_tree(const char *const *files)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    for (; *files; files += 2) {
        g_autofree char *path = g_build_filename(folder, files[0], NULL), *parent = g_path_get_dirname(path);
        g_mkdir_with_parents(parent, 0700);
        cr_assert(g_file_set_contents(path, files[1], -1, NULL));
    }
    GArray *kinds = core_kinds_read(folder);
    g_spawn_sync(NULL, (char *[]){"rm", "-r", folder, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL,
                 NULL);
    return kinds;
}

static struct perf_event_attr instructions_on(const GArray *kinds, int cpu)
{
    struct perf_event_attr attributes = {.config = PERF_COUNT_HW_INSTRUCTIONS};
    core_kind_aim(core_kinds_of_cpu(kinds, cpu), &attributes);
    return attributes;
}

Test(perf_core_kinds, each_cpu_of_a_hybrid_gets_its_own_pmu)
{
    g_autoptr(GArray) kinds =
        read_tree((const char *[]){"cpu_core/type", "4\n", "cpu_core/cpus", "0-15\n", "cpu_core/caps/max_precise",
                                   "3\n", "cpu_atom/type", "8\n", "cpu_atom/cpus", "16-23\n", "uncore_imc/type", "12\n",
                                   "uncore_imc/cpumask", "0\n", "software/type", "1\n", NULL});
    cr_assert_eq(kinds->len, 2);
    cr_expect_eq(instructions_on(kinds, 15).config, 0x400000001);
    cr_expect_eq(instructions_on(kinds, 16).config, 0x800000001);
    cr_expect_str_eq(core_kinds_of_cpu(kinds, 23)->name, "cpu_atom");
    cr_expect_eq((unsigned)instructions_on(kinds, 0).precise_ip, 2);
    cr_expect(instructions_on(kinds, 0).sample_type & PERF_SAMPLE_REGS_INTR);
    cr_expect_eq((unsigned)instructions_on(kinds, 16).precise_ip, 0);
}

Test(perf_core_kinds, arm_may_have_three_kinds_in_any_order_of_cpus)
{
    g_autoptr(GArray) kinds = read_tree((const char *[]){
        "armv9_cortex_a510/type", "7\n", "armv9_cortex_a510/cpus", "0,3-4\n", "armv9_cortex_a710/type", "8\n",
        "armv9_cortex_a710/cpus", "1-2,5\n", "armv9_cortex_x2/type", "9\n", "armv9_cortex_x2/cpus", "6\n", NULL});
    static const unsigned types[] = {7, 8, 8, 7, 7, 8, 9};
    for (size_t cpu = 0; cpu < G_N_ELEMENTS(types); cpu++)
        cr_expect_eq(instructions_on(kinds, cpu).config >> PERF_PMU_TYPE_SHIFT, types[cpu]);
}

Test(perf_core_kinds, one_kind_of_core_is_not_named_in_the_event)
{
    g_autoptr(GArray) intel = read_tree((const char *[]){"cpu/type", "4\n", "cpu/caps/max_precise", "1\n", NULL});
    g_autoptr(GArray) arm = read_tree((const char *[]){"armv8_pmuv3/type", "8\n", "armv8_pmuv3/cpus", "0-71\n", NULL});
    g_autoptr(GArray) offline = read_tree((const char *[]){"cpu_core/type", "4\n", "cpu_core/cpus", "0-7\n",
                                                           "cpu_atom/type", "8\n", "cpu_atom/cpus", "\n", NULL});
    g_autoptr(GArray) none = core_kinds_read("/nonexistent");
    const GArray *all[] = {intel, arm, offline, none};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        cr_expect_eq(instructions_on(all[i], 5).config, PERF_COUNT_HW_INSTRUCTIONS);
    cr_expect_eq((unsigned)instructions_on(intel, 5).precise_ip, 1);
}
