/* OpenMP's regions and tasks read as the function that they were written in. */
#include <criterion/criterion.h>

#include "symbolizer/elf/code_references.h"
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

Test(regions, aarch64_references_are_decoded)
{
    /* adrp x2, 0x12000; nop; add x2, x2, #0x340; bl 0x12340; add x2, x2, #0x340 */
    const uint32_t code[] = {0xd0000002, 0xd503201f, 0x910d0042, 0x940008cd, 0x910d0042};
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(CodeReference));
    g_autoptr(GHashTable) targets = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(targets, GSIZE_TO_POINTER(0x12340), found);
    code_references_scan_aarch64((const uint8_t *)code, sizeof code, 0x10000, &(ReferenceSearch){targets, 0, -1});
    cr_assert_eq(found->len, 2);
    const CodeReference *references = (const CodeReference *)found->data;
    cr_expect(references[0].site == 0x10008 && !references[0].is_call);
    cr_expect(references[1].site == 0x1000c && references[1].is_call);
}
