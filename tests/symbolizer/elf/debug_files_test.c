/* Debug information in other files: found where it belongs, and refused when it is another build's. */
#include <criterion/criterion.h>
#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbolizer/elf/debug_files.h"
#include "tests/symbolizer/fixture.h"

TestSuite(debug_files, .timeout = 60);

/* Copies `program`, and beside it the built file `companion` under the name `link`. Returns the name at the probe. */
static char *name_beside(const char *program, const char *probe, const char *companion, const char *link,
                         bool is_damaged)
{
    g_autofree char *directory = scratch_create();
    g_autofree char *copy = scratch_copy(directory, program, "any \xff\n bytes");
    g_free(scratch_copy(directory, companion, link));
    g_autoptr(GArray) probes = probes_collect(program);
    g_autoptr(Binary) binary = binary_open(copy);
    char *name = g_strdup(binary_describe(binary, probes_find(probes, probe))->name);
    cr_expect_eq(elf_names_damage(binary->names) != NULL, is_damaged);
    scratch_remove(directory);
    return name;
}

Test(debug_files, a_link_is_followed_into_the_debug_folder)
{
    g_autofree char *name = name_beside("c_gcc_linked", "leaf", "c_gcc.debug", ".debug/c_gcc.debug", false);
    cr_expect_str_eq(name, "leaf");
}

Test(debug_files, an_absent_debug_file_is_no_damage)
{
    g_autofree char *name = name_beside("c_gcc_linked", "leaf", "c_gcc.debug", "elsewhere", false);
    cr_expect(g_str_has_prefix(name, "module+0x"), "%s", name);
}

Test(debug_files, another_build_id_is_refused)
{
    g_autofree char *name = name_beside("c_gcc_linked", "leaf", "c_lto", "c_gcc.debug", true);
    cr_expect(g_str_has_prefix(name, "module+0x"), "%s", name);
}

Test(debug_files, with_no_build_id_another_checksum_is_refused)
{
    g_autofree char *name = name_beside("c_dwarf4_linked", "leaf", "c_dwarf4", "c_dwarf4.debug", true);
    cr_expect(g_str_has_prefix(name, "module+0x"), "%s", name);
}

Test(debug_files, only_the_file_that_a_link_was_made_for_counts_as_intact)
{
    g_autofree char *directory = scratch_create();
    g_autofree char *path = scratch_copy(directory, "c_gcc_linked", "program");
    g_autofree char *id = program_build_id("c_gcc");
    g_autofree char *by_id = g_strdup_printf("usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
    g_autoptr(ObjectFile) binary = object_file_open(path);
    binary->root = directory;
    const char *const places[] = {"c_gcc.debug", by_id}, *const same_builds[] = {"c_gcc", "c_gcc.debug"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(same_builds); j++) {
            g_autofree char *copy = scratch_copy(directory, same_builds[j], places[i]);
            g_autoptr(ObjectFile) found = debug_file_find_on_disk(binary);
            cr_assert(found && g_str_has_suffix(found->path, places[i]));
            cr_expect_eq(object_file_is_intact(found), g_str_has_suffix(same_builds[j], ".debug"), "%s", copy);
            cr_assert_eq(unlink(copy), 0);
        }
    }
    scratch_remove(directory);
}

Test(debug_files, another_builds_dwz_file_is_refused)
{
    g_autofree char *right = name_beside("cpp_dwz", "grid::Cell::Cell", "shared.debug", "shared.debug", false);
    g_autofree char *wrong = name_beside("cpp_dwz", "grid::Cell::Cell", "cpp_lto", "shared.debug", true);
    cr_expect_str_eq(right, "grid::Cell::Cell");
    cr_expect_str_eq(wrong, "main");
}

Test(debug_files, without_its_dwo_file_a_function_keeps_its_symbol_and_line)
{
    g_autofree char *directory = scratch_create();
    g_autofree char *copy = g_build_filename(directory, "program", NULL);
    g_autofree char *path = program_path("c_split");
    g_autofree char *bytes = NULL;
    gsize size = 0;
    cr_assert(g_file_get_contents(path, &bytes, &size, NULL));
    for (char *name = bytes; (name = memmem(name, bytes + size - name, ".dwo", 4));)
        *name = '_';
    cr_assert(g_file_set_contents(copy, bytes, size, NULL));

    g_autoptr(GArray) probes = probes_collect("c_split");
    g_autoptr(Binary) binary = binary_open(copy);
    const CodeLocation *found = binary_describe(binary, probes_find(probes, "leaf"));
    cr_expect_str_eq(found->name, "outer");
    cr_expect_str_eq(found->file, PROGRAMS_SOURCE "/c_main.c");
    cr_expect(g_str_has_prefix(elf_names_damage(binary->names), "its split debug file"));
    scratch_remove(directory);
}

Test(debug_files, another_builds_supplement_or_package_is_refused)
{
    const char *const cases[][3] = {{"cpp_sup", "shared.debug", "supplement.debug"},
                                    {"cpp_gcc_packaged", "cpp_clang_packaged.dwp", "any \xff\n bytes.dwp"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = name_beside(cases[i][0], "grid::Cell::Cell", cases[i][1], cases[i][2], true);
        cr_expect_str_eq(name, "main");
    }
}

Test(debug_files, a_dwo_file_is_found_beside_a_moved_binary)
{
    g_autofree char *name = name_beside("cpp_gcc_packaged", "grid::Cell::Cell", "cpp_gcc_packaged_1.moved",
                                        "cpp_gcc_packaged_1.dwo", false);
    cr_expect_str_eq(name, "grid::Cell::Cell");
}

Test(debug_files, a_pipe_in_place_of_a_dwo_file_is_not_waited_for)
{
    g_autofree char *directory = scratch_create();
    g_autofree char *copy = scratch_copy(directory, "cpp_gcc_packaged", "program");
    g_autofree char *pipe = g_build_filename(directory, "cpp_gcc_packaged_1.dwo", NULL);
    cr_assert_eq(mkfifo(pipe, 0600), 0);
    g_autoptr(GArray) probes = probes_collect("cpp_gcc_packaged");
    g_autoptr(Binary) binary = binary_open(copy);
    cr_expect_str_eq(binary_name_at(binary, probes_find(probes, "main")), "main");
    scratch_remove(directory);
}

Test(debug_files, those_of_a_container_are_found_under_its_root)
{
    g_autofree char *directory = scratch_create();
    g_autofree char *id = program_build_id("c_gcc");
    g_autofree char *place = g_strdup_printf("root/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
    g_autofree char *root = g_build_filename(directory, "root", NULL);
    g_autofree char *copy = scratch_copy(directory, "c_gcc_linked", "program");
    g_free(scratch_copy(directory, "c_gcc.debug", place));
    g_autoptr(GArray) probes = probes_collect("c_gcc");
    g_autoptr(Binary) binary = binary_open(copy);
    elf_names_use_root(binary->names, root);
    cr_expect_str_eq(binary_describe(binary, probes_find(probes, "leaf"))->name, "leaf");
    scratch_remove(directory);
}

Test(debug_files, embedded_symbols_name_a_stripped_binary)
{
    g_autoptr(GArray) probes = probes_collect("c_mini");
    g_autoptr(Binary) binary = binary_open("c_mini");
    cr_expect_str_eq(binary_name_at(binary, probes_find(probes, "leaf")), "outer");
    cr_expect_str_eq(binary_name_at(binary, probes_find(probes, "cloned")), "cloned");
    cr_expect_null(elf_names_damage(binary->names));
}

static void sections_remove(const char *path)
{
    g_autofree Elf64_Ehdr *header = NULL;
    gsize size = 0;
    cr_assert(g_file_get_contents(path, (char **)&header, &size, NULL));
    size = header->e_shoff;
    header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
    cr_assert(g_file_set_contents(path, (char *)header, size, NULL));
}

Test(debug_files, a_library_with_no_section_table_reads_as_a_stripped_one)
{
    const char *const libraries[] = {"library_gnu.so", "library_sysv.so"};
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++) {
        g_autofree char *directory = scratch_create();
        g_autofree char *copy = scratch_copy(directory, libraries[i], "library");
        sections_remove(copy);
        g_autoptr(Binary) bare = binary_open(copy);
        g_autoptr(Binary) whole = binary_open(libraries[i]);
        guint named = 0;
        for (uint64_t address = 0; address < 0x1400; address++) {
            const char *expected = binary_name_at(whole, address);
            if (!g_str_has_suffix(expected, "@plt"))
                cr_assert_str_eq(binary_name_at(bare, address), expected);
            named += !strstr(binary_name_at(bare, address), "module");
        }
        cr_expect_gt(named, 0);
        cr_expect_null(elf_names_damage(bare->names));
        scratch_remove(directory);
    }
}
