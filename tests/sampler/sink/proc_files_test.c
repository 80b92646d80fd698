#include "base/proc_files.h"
#include "sampler/sink/proc_maps.h"

#include <criterion/criterion.h>
#include <sys/wait.h>
#include <unistd.h>

static ProcMapping parsed(const char *line)
{
    ProcMapping mapping;
    cr_assert(proc_parse_mapping(line, strlen(line), &mapping), "%s", line);
    return mapping;
}

Test(proc_files, mapping_gives_its_numbers)
{
    ProcMapping mapping = parsed("7f10a000-7f10c000 r-xp 00026000 fe:01 1234                 /lib/libc.so.6");
    cr_expect(mapping.start == 0x7f10a000 && mapping.end == 0x7f10c000 && mapping.file_offset == 0x26000);
    cr_expect(mapping.inode == 1234 && mapping.executable && !mapping.deleted);
    cr_expect_str_eq(mapping.path, "/lib/libc.so.6");
    g_free(mapping.path);
}

Test(proc_files, mapping_keeps_odd_paths)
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

Test(proc_files, mapping_that_is_cut_short_is_refused)
{
    const char line[] = "1000-2000 r-xp 00000000 00:00 7";
    ProcMapping mapping;
    for (size_t size = 1; size < strlen(line); size++) {
        g_autofree char *unterminated = g_memdup2(line, size);
        cr_expect_not(proc_parse_mapping(unterminated, size, &mapping), "%zu", size);
    }
}

Test(proc_files, thread_name_may_look_like_fields)
{
    ProcStat stat;
    cr_assert(proc_parse_stat("9 (a) Z 1\n(b) S 42 9 9 0 -1 4 0 0 0 0 150 25 0 0 20 0 1 0 777 1 1 1 1 1 4096 "
                              "0 0 0 0 0 0 0 0 0 -1 3 0\n",
                              &stat));
    cr_expect_str_eq(stat.name, "a) Z 1\n(b");
    cr_expect(stat.state == 'S' && stat.parent_pid == 42 && stat.start_ticks == 777 && stat.stack_start == 4096);
    cr_expect(stat.user_ns == 1500000000 && stat.system_ns == 250000000);
    cr_expect(stat.exit_signal == -1 && stat.processor == 3 && stat.thread_count == 1);
    cr_expect_not(proc_parse_stat("9 (a) S 42 9", &stat));
    cr_expect_not(proc_parse_stat("9 (a)", &stat));
}

Test(proc_files, child_is_listed_until_it_is_reaped)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    ProcStat stat;
    uint64_t cpu_ns;
    cr_assert(proc_list_threads(child, ids) && ids->len == 1);
    cr_expect_eq(g_array_index(ids, pid_t, 0), child);
    cr_expect(proc_read_stat(child, child, &stat) && stat.parent_pid == (uint32_t)getpid());
    cr_expect(proc_read_cpu_ns(child, child, &cpu_ns));
    if (proc_list_children(getpid(), gettid(), ids))
        cr_expect(ids->len == 2 && g_array_index(ids, pid_t, 1) == child);

    waitpid(child, NULL, 0);
    cr_expect_not(proc_list_threads(child, ids));
    cr_expect_not(proc_read_cpu_ns(child, child, &cpu_ns));
}
