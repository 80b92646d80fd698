/* The readers that take the place of libdw's for speed agree with it. */
#include <criterion/criterion.h>

#include "symbolizer/dwarf/debug_sections.h"
#include "symbolizer/dwarf/die_walk.h"
#include "symbolizer/dwarf/line_tables.h"
#include "tests/symbolizer/fixture.h"

TestSuite(against_libdw, .timeout = 60);

/* Gives `check` each unit twice: read on demand, and as libdw alone reads it. */
static void units_check(void (*check)(Dwarf_Die own, Dwarf_Die reference, Damage *damage))
{
    static const char *const programs[] = {"c_dwarf4", "c_dwarf64",      "cpp_dwz",        "cpp_lto",
                                           "fortran",  "templates_fast", "templates_clang"};
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        g_autofree char *path = program_path(programs[i]);
        g_autoptr(ObjectFile) file = object_file_open(path);
        Damage damage = {0};
        Dwarf *own = debug_sections_open(file, &damage), *reference = dwarf_begin(file->fd, DWARF_C_READ);
        Dwarf_CU *cu = NULL;
        for (Dwarf_Die unit, twin; debug_units_next(own, &cu, &unit, &damage);)
            check(unit, *dwarf_offdie(reference, dwarf_dieoffset(&unit), &twin), &damage);
        cr_expect_null(damage.phrase, "%s: %s", programs[i], damage.phrase);
        dwarf_end(own);
        dwarf_end(reference);
    }
}

static void lines_check(Dwarf_Die own, Dwarf_Die reference, Damage *damage)
{
    LineTables *tables = line_tables_create(1, damage);
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&reference, next, &base, &start, &end)) > 0;) {
        for (uint64_t address = start; start && address < end; address++) {
            Dwarf_Line *expected = dwarf_getsrc_die(&reference, address);
            int line = 0;
            dwarf_lineno(expected, &line);
            LineRow row = {0};
            const char *file =
                line_tables_find(tables, &own, address, &row) ? line_tables_file(tables, &own, row.file) : NULL;
            if (row.line != (uint32_t)line || g_strcmp0(file, dwarf_linesrc(expected, NULL, NULL)) != 0)
                cr_assert_fail("%s at %lx: %s:%u, not line %d", dwarf_diename(&own), address, file, row.line, line);
        }
    }
    line_tables_destroy(tables);
}

Test(against_libdw, every_address_has_the_same_line)
{
    units_check(lines_check);
}

/* A damaged symbol may claim any size. */
static void line_search_check(Dwarf_Die own, Dwarf_Die reference, Damage *damage)
{
    LineTables *tables = line_tables_create(1, damage);
    Dwarf_Addr base, start, end, expected;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&reference, next, &base, &start, &end)) > 0;) {
        Dwarf_Line *row = start && start < end ? dwarf_getsrc_die(&reference, start) : NULL;
        int line;
        if (dwarf_lineno(row, &line) != 0 || dwarf_lineaddr(row, &expected) != 0)
            continue;
        bool is_statement, found = false;
        dwarf_linebeginstatement(row, &is_statement);
        g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(LineRow));
        line_tables_list(tables, &own, 0, UINT64_MAX, rows);
        for (guint i = 0; i < rows->len; i++) {
            LineRow at = g_array_index(rows, LineRow, i);
            found |= at.address == expected && at.line == (uint32_t)line && at.is_statement == is_statement;
        }
        cr_expect(found, "%s: line %d is not found at %lx", dwarf_diename(&own), line, expected);
    }
    line_tables_destroy(tables);
}

Test(against_libdw, a_line_is_found_in_the_whole_address_space)
{
    units_check(line_search_check);
}

/* Enters all but classes, so that both skipping and descending are tried. */
static void children_check(DieWalk *walk, bool *enters, Dwarf_Die parent, int depth)
{
    Dwarf_Die child;
    for (int status = dwarf_child(&parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
        bool has_code = dwarf_hasattr(&child, DW_AT_low_pc) || dwarf_hasattr(&child, DW_AT_ranges);
        if (!die_walk_next(walk, *enters) || dwarf_dieoffset(&walk->die) != dwarf_dieoffset(&child) ||
            walk->tag != dwarf_tag(&child) || walk->depth != depth || walk->has_code != has_code)
            cr_assert_fail("the walk misses the entry at %lx", dwarf_dieoffset(&child));
        if ((*enters = walk->tag != DW_TAG_class_type))
            children_check(walk, enters, child, depth + 1);
    }
}

static void entries_check(Dwarf_Die own, Dwarf_Die reference, Damage *damage)
{
    DieLayouts *layouts = die_layouts_create(damage);
    DieWalk walk = die_walk_start(layouts, own);
    bool enters = true;
    children_check(&walk, &enters, reference, 1);
    cr_expect_not(die_walk_next(&walk, enters));
    die_layouts_destroy(layouts);
}

Test(against_libdw, a_walk_meets_the_same_entries)
{
    units_check(entries_check);
}

/* Its older releases take a section's converted view and its newer ones the raw, and only one is at hand. */
Test(against_libdw, both_views_of_a_section_are_replaced)
{
    static const char *const programs[] = {"c_gcc", "c_zstd", "c_split"};
    static const char *const names[] = {".debug_info", ".debug_abbrev", ".debug_str"};
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        g_autofree char *path = program_path(programs[i]);
        g_autoptr(ObjectFile) file = object_file_open(path);
        Damage damage = {0};
        Dwarf *dwarf = debug_sections_open(file, &damage);
        for (size_t j = 0; j < G_N_ELEMENTS(names); j++) {
            Elf_Scn *section = object_file_find_section(file, names[j], NULL);
            const Elf_Data *raw = elf_rawdata(section, NULL), *converted = elf_getdata(section, NULL);
            cr_expect(raw->d_buf == converted->d_buf && raw->d_size == converted->d_size, "%s of %s", names[j], path);
        }
        dwarf_end(dwarf);
    }
}
