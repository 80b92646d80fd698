/* OpenMP's regions and tasks read as the function that they were written in. */
#include <criterion/criterion.h>

#include "tests/symbolizer/fixture.h"

TestSuite(regions, .timeout = 60);

static const char *const builds[] = {"regions_gcc", "regions_clang", "regions_clang_plain", "regions_clang_symbols"};

Test(regions, a_region_shares_the_row_of_its_function)
{
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        g_autoptr(Binary) binary = binary_open(builds[i]);
        g_autoptr(GArray) probes = probes_collect(builds[i]);
        cr_expect_eq(probes->len, 15);
        for (guint j = 0; j < probes->len; j++) {
            const Probe *probe = &g_array_index(probes, Probe, j);
            CodeLocation outside = *binary_describe(binary, probes_find(probes, probe->name));
            const CodeLocation *inside = binary_describe(binary, probe->address);
            cr_expect(g_pattern_match_simple(probe->name, inside->name) &&
                          g_strcmp0(inside->signature, outside.signature) == 0 &&
                          g_strcmp0(inside->function_file, outside.function_file) == 0,
                      "%s: line %u reads as %s", builds[i], probe->line, inside->name);
            cr_expect_eq(inside->line, g_str_has_suffix(builds[i], "symbols") ? 0 : probe->line);
            cr_expect(binary->chain->len == 1 || !g_str_equal(inside[1].name, inside->name), "%s calls itself",
                      inside->name);
        }
    }
}

Test(regions, no_helper_keeps_the_compilers_name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        g_autoptr(Binary) binary = binary_open(builds[i]);
        g_autofree char *symbols = tool_run("nm --defined-only", builds[i]);
        g_auto(GStrv) lines = g_strsplit(symbols, "\n", -1);
        guint checked = 0;
        for (char **line = lines; *line; line++) {
            if (!g_pattern_match_simple("* t *omp*", *line) || strstr(*line, "completed"))
                continue;
            const char *name = binary_name_at(binary, g_ascii_strtoull(*line, NULL, 16));
            cr_expect(!strstr(name, "omp") && !strstr(name, "main"), "%s: %s reads as %s", builds[i], *line, name);
            checked++;
        }
        cr_expect_geq(checked, 9, "%s", builds[i]);
    }
}
