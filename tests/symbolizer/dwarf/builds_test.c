/* The same few programs, built in every supported way. */
#include <criterion/criterion.h>

#include "tests/symbolizer/fixture.h"

TestSuite(builds, .timeout = 60);

static const char *const c_builds[] = {"c_gcc",
                                       "c_dwarf4",
                                       "c_lto",
                                       "c_split",
                                       "c_split4",
                                       "c_clang",
                                       "c_clang_split",
                                       "c_zstd",
                                       "c_gcc_linked",
                                       "c_dwarf4_linked",
                                       "c_dwarf64",
                                       "c_ballast",
                                       "c_ballast_zlib",
                                       "c_ballast_zlib-gnu",
                                       "c_ballast_zstd",
                                       "c_split_inlining4",
                                       "c_split_inlining5"};
static const char *const other_builds[] = {
    "cpp_gcc",        "cpp_lto",         "cpp_split",        "cpp_clang",
    "cpp_dwz",        "cpp_sup",         "cpp_gcc_packaged", "cpp_clang_packaged",
    "cpp_type_units", "cpp_split_types", "fortran"};

static void builds_check(void (*check)(const char *program))
{
    for (size_t i = 0; i < G_N_ELEMENTS(c_builds); i++)
        check(c_builds[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(other_builds); i++)
        check(other_builds[i]);
}

static void probes_check(const char *program)
{
    g_autoptr(Binary) binary = binary_open(program);
    g_autoptr(GArray) probes = probes_collect(program);
    for (guint i = 0; i < probes->len; i++) {
        const Probe *probe = &g_array_index(probes, Probe, i);
        const CodeLocation *found = binary_describe(binary, probe->address);
        cr_expect(g_pattern_match_simple(probe->name, found->name), "%s: %s is named %s", program, probe->name,
                  found->name);
        cr_expect(g_strcmp0(found->file, probe->file) == 0 && found->line == probe->line, "%s: %s:%u reads %s:%u",
                  program, probe->file, probe->line, found->file, found->line);
        cr_expect(g_strcmp0(found->function_file, probe->file) == 0, "%s: %s is defined in %s", program, probe->name,
                  found->function_file);
        cr_expect(found->function_line <= probe->line && found->function_line + 6 >= probe->line,
                  "%s: %s is defined at line %u", program, probe->name, found->function_line);
        cr_expect(found->unit && g_str_has_prefix(found->unit, PROGRAMS_SOURCE), "%s: unit %s", program, found->unit);
        cr_expect(found->producer && (strstr(found->producer, "-O2") || strstr(found->producer, "clang")));
    }
    cr_expect_null(elf_names_damage(binary->names), "%s: %s", program, elf_names_damage(binary->names));
}

Test(builds, each_probe_has_its_name_file_and_line)
{
    builds_check(probes_check);
}

static bool probes_share_function(const Probe *a, const Probe *b)
{
    /* These have two probes; other namesakes are different functions. */
    static const char *const divided[] = {"has_cold_part", "parallel",        "solver::relax",
                                          "heat",          "heat::contained", NULL};
    return g_str_equal(a->name, b->name) && g_str_equal(a->file, b->file) &&
           (a->line == b->line || g_strv_contains(divided, a->name));
}

static void identities_check(const char *program)
{
    g_autoptr(Binary) binary = binary_open(program);
    g_autoptr(GArray) probes = probes_collect(program);
    const Probe *all = (const Probe *)probes->data;
    for (guint i = 0; i < probes->len; i++) {
        CodeLocation a = *binary_describe(binary, all[i].address);
        for (guint j = 0; j < i; j++) {
            CodeLocation b = *binary_describe(binary, all[j].address);
            bool merged = g_str_equal(a.name, b.name) && g_strcmp0(a.signature, b.signature) == 0 &&
                          g_strcmp0(a.function_file, b.function_file) == 0;
            if (merged != probes_share_function(&all[i], &all[j]))
                cr_expect_fail("%s: %s (%s) against %s (%s)", program, a.name, a.signature, b.name, b.signature);
        }
    }
}

Test(builds, rows_merge_exactly_when_the_source_function_is_the_same)
{
    builds_check(identities_check);
}

static uint32_t source_line_find(const char *path, const char *text)
{
    g_autofree char *source = NULL;
    cr_assert(g_file_get_contents(path, &source, NULL, NULL));
    const char *match = strstr(source, text);
    cr_assert_not_null(match);
    uint32_t line = 1;
    for (const char *next = source; next < match; next++)
        line += *next == '\n';
    return line;
}

Test(builds, outer_frames_stand_at_their_inlined_calls)
{
    const char *source = PROGRAMS_SOURCE "/c_main.c";
    for (size_t i = 0; i < G_N_ELEMENTS(c_builds); i++) {
        g_autoptr(Binary) binary = binary_open(c_builds[i]);
        g_autoptr(GArray) probes = probes_collect(c_builds[i]);
        const CodeLocation *chain = binary_describe(binary, probes_find(probes, "leaf"));
        cr_assert_eq(binary->chain->len, 3, "%s", c_builds[i]);
        cr_expect_str_eq(chain[1].name, "middle");
        cr_expect_str_eq(chain[1].file, source);
        cr_expect_eq(chain[1].line, source_line_find(source, "The call of leaf"));
        cr_expect_str_eq(chain[2].name, "outer");
        cr_expect_str_eq(chain[2].symbol, "outer");
        cr_expect_eq(chain[2].line, source_line_find(source, "The call of middle"));
    }
}

Test(builds, signatures_are_spelt_alike_with_and_without_a_linkage_name)
{
    const char *const programs[] = {"cpp_gcc", "cpp_clang"};
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        g_autoptr(Binary) binary = binary_open(programs[i]);
        g_autoptr(GArray) probes = probes_collect(programs[i]);
        cr_expect_str_eq(binary_describe(binary, probes_find(probes, "grid::internal"))->signature,
                         "grid::internal(grid::Cell const&, unsigned long)");
        cr_expect_null(binary_describe(binary, probes_find(probes, "main"))->signature);
    }
}

Test(builds, symbols_alone_fold_clones_and_keep_static_namesakes_apart)
{
    g_autofree char *symbols = tool_run("nm", "c_symbols");
    cr_assert(strstr(symbols, "cloned.constprop") && strstr(symbols, "parallel._omp_fn"));

    g_autoptr(Binary) binary = binary_open("c_symbols");
    g_autoptr(GArray) probes = probes_collect("c_symbols");
    guint checked = 0;
    for (guint i = 0; i < probes->len; i++) {
        const Probe *probe = &g_array_index(probes, Probe, i);
        if (g_str_equal(probe->name, "leaf") || g_str_equal(probe->name, "everywhere"))
            continue;
        const CodeLocation *found = binary_describe(binary, probe->address);
        cr_expect_str_eq(found->name, probe->name);
        cr_expect_eq(found->line, 0);
        if (g_str_equal(probe->name, "has_cold_part") || g_str_equal(probe->name, "other_unit"))
            cr_expect_null(found->function_file);
        else
            cr_expect_str_eq(found->function_file, strrchr(probe->file, '/') + 1);
        checked++;
    }
    cr_expect_eq(checked, 8);
}

Test(builds, static_namesakes_differ_even_when_stripping_removed_their_files)
{
    g_autoptr(Binary) binary = binary_open("c_bare_symbols");
    g_autoptr(GArray) probes = probes_collect("c_bare_symbols");
    g_autoptr(GHashTable) signatures = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < probes->len; i++) {
        const CodeLocation *found = binary_describe(binary, g_array_index(probes, Probe, i).address);
        cr_assert_eq(found->signature != NULL, g_str_equal(found->name, "twin"), "%s", found->name);
        if (found->signature)
            g_hash_table_add(signatures, (char *)found->signature);
    }
    cr_expect_eq(g_hash_table_size(signatures), 2);
}

Test(builds, line_tables_alone_invent_no_parameter_list)
{
    g_autoptr(Binary) binary = binary_open("cpp_lines_only");
    g_autoptr(GArray) probes = probes_collect("cpp_lines_only");
    const CodeLocation *chain = binary_describe(binary, probes_find(probes, "grid::stencil<double>"));
    cr_assert_eq(binary->chain->len, 2);
    cr_expect_str_eq(chain[0].name, "stencil<double>");
    cr_expect_null(chain[0].signature);
    cr_expect_str_eq(chain[1].signature, "other_unit()");
}
