#include "sampler/sink/proc_maps.h"

#include <criterion/criterion.h>

static ProcMapping parsed(const char *line)
{
    ProcMapping mapping;
    cr_assert(proc_parse_mapping(line, strlen(line), &mapping), "%s", line);
    return mapping;
}

Test(proc_maps, mapping_gives_its_numbers)
{
    ProcMapping mapping = parsed("7f10a000-7f10c000 r-xp 00026000 fe:01 1234                 /lib/libc.so.6");
    cr_expect(mapping.start == 0x7f10a000 && mapping.end == 0x7f10c000 && mapping.file_offset == 0x26000);
    cr_expect(mapping.inode == 1234 && mapping.executable && !mapping.deleted);
    cr_expect_str_eq(mapping.path, "/lib/libc.so.6");
    g_free(mapping.path);
}

Test(proc_maps, mapping_keeps_odd_paths)
{
    const char *cases[][2] = {{"", ""},
                              {" ", ""},
                              {"   [vdso]", "[vdso]"},
                              {"   /a b/c  d ", "/a b/c  d "},
                              {"   /a\\012b", "/a\nb"},
                              {"   /a (deleted)", "/a (deleted)"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *line = g_strconcat("1000-2000 rw-p 00000000 00:00 0", cases[i][0], NULL);
        ProcMapping mapping = parsed(line);
        cr_expect_str_eq(mapping.path, cases[i][1]);
        cr_expect_eq(mapping.deleted, i == G_N_ELEMENTS(cases) - 1);
        cr_expect_not(mapping.executable);
        g_free(mapping.path);
    }
}

Test(proc_maps, mapping_that_is_cut_short_is_refused)
{
    const char line[] = "1000-2000 r-xp 00000000 00:00 7";
    ProcMapping mapping;
    for (size_t size = 1; size < strlen(line); size++) {
        g_autofree char *unterminated = g_memdup2(line, size);
        cr_expect_not(proc_parse_mapping(unterminated, size, &mapping), "%zu", size);
    }
}
