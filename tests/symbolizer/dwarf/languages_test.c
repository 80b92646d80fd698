/* Real C++ and Rust programs read the same however they were built. */
#include <criterion/criterion.h>

#include "symbolizer/elf/object_file.h"
#include "tests/symbolizer/fixture.h"

TestSuite(languages, .timeout = 60);

static GElf_Shdr text_locate(const Binary *binary)
{
    g_autoptr(ObjectFile) file = object_file_open(binary->path);
    GElf_Shdr text;
    cr_assert_not_null(object_file_find_section(file, ".text", &text));
    return text;
}

Test(languages, a_go_name_has_no_clone_suffix)
{
    g_autoptr(Binary) binary = binary_open("go_like");
    g_autoptr(GArray) probes = probes_collect("go_like");
    const CodeLocation *chain = binary_describe(binary, probes_find(probes, "leaf"));
    cr_assert_eq(binary->chain->len, 3);
    cr_expect_str_eq(chain[1].name, "main.part.1");
}

Test(languages, templates_have_the_same_short_names_in_every_build)
{
    const char *const builds[] = {"templates_gcc", "templates_symbols", "templates_fast", "templates_clang"};
    const char *const expected[] = {
        "std::vector<std::string>::push_back",
        "std::vector<(anonymous namespace)::Word>::~vector",
        "std::for_each<std::vector<(anonymous namespace)::Word>::iterator, visit::{lambda}>",
        "visit::{lambda}::operator()",
        "visit::{lambda}::{lambda}::operator()",
        "(anonymous namespace)::fill<char const*, 3, 97>",
        "(anonymous namespace)::fill<std::vector<unsigned short>, 4, 10>",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        g_autoptr(Binary) binary = binary_open(builds[i]);
        g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
        GElf_Shdr text = text_locate(binary);
        for (uint64_t address = text.sh_addr; address < text.sh_addr + text.sh_size; address++) {
            const CodeLocation *chain = binary_describe(binary, address);
            for (guint j = 0; j < binary->chain->len; j++)
                if (g_hash_table_add(names, (char *)chain[j].name))
                    cr_expect(!strstr(chain[j].name, "__cxx11") && !strstr(chain[j].name, "> >"), "%s", chain[j].name);
        }
        for (size_t j = 0; j < G_N_ELEMENTS(expected); j++)
            cr_expect(g_hash_table_contains(names, expected[j]), "%s has no %s", builds[i], expected[j]);
    }
}

Test(languages, debug_information_and_symbols_agree_on_every_function)
{
    g_autoptr(Binary) described = binary_open("templates_gcc");
    g_autoptr(Binary) bare = binary_open("templates_symbols");
    GElf_Shdr text = text_locate(bare);
    for (uint64_t address = text.sh_addr; address < text.sh_addr + text.sh_size; address += 8)
        if (!g_str_equal(binary_name_at(described, address), binary_name_at(bare, address)))
            cr_assert_str_eq(binary_name_at(described, address), binary_name_at(bare, address));
}

Test(languages, instances_for_lambdas_of_one_shape_stay_apart)
{
    const char *const builds[] = {"templates_fast", "templates_clang"};
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        g_autoptr(Binary) binary = binary_open(builds[i]);
        g_autoptr(GArray) probes = probes_collect(builds[i]);
        for (int frame = 0; frame < 2; frame++) {
            CodeLocation first = binary_describe(binary, probes_find(probes, "first"))[frame];
            CodeLocation second = binary_describe(binary, probes_find(probes, "second"))[frame];
            cr_expect_str_eq(first.name, second.name);
            cr_expect_str_neq(first.signature, second.signature);
        }
    }
}

Test(languages, rust_reads_as_its_source_in_either_mangling)
{
    const char *const builds[] = {"rust_legacy", "rust_v0", "rust_legacy_symbols", "rust_v0_symbols"};
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        bool has_lines = !g_str_has_suffix(builds[i], "symbols");
        g_autoptr(Binary) binary = binary_open(builds[i]);
        g_autoptr(GArray) probes = probes_collect(builds[i]);
        g_autoptr(GHashTable) rows = g_hash_table_new(g_str_hash, g_str_equal);
        cr_expect_eq(probes->len, 6);
        for (guint j = 0; j < probes->len; j++) {
            const Probe *probe = &g_array_index(probes, Probe, j);
            const CodeLocation *found = binary_describe(binary, probe->address);
            const char *name = !has_lines && strstr(probe->name, "inlined") ? "heat::main" : probe->name;
            cr_expect(g_pattern_match_simple(name, found->name), "%s: %s is named %s", builds[i], name, found->name);
            cr_expect(!has_lines || (found->line == probe->line && g_strcmp0(found->file, probe->file) == 0),
                      "%s: %s is at %s:%u", builds[i], name, found->file, found->line);
            cr_expect(g_hash_table_add(rows, (char *)(found->signature ? found->signature : found->name)),
                      "%s: %s shares a row", builds[i], found->name);
        }
        cr_expect_null(elf_names_damage(binary->names));
    }
}
