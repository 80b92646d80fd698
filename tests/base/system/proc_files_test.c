#include "base/system/proc_files.h"

#include <criterion/criterion.h>
#include <sys/wait.h>
#include <unistd.h>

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

static uint32_t listed_parent(GHashTable *known, uint32_t pid)
{
    g_autoptr(GArray) all = proc_list_parentage(known);
    for (guint i = 0; i < all->len; i++)
        if (g_array_index(all, Parentage, i).pid == pid)
            return g_array_index(all, Parentage, i).parent_pid;
    return 0;
}

Test(proc_files, a_known_process_is_not_asked_for_its_parent_again)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    cr_expect_eq(listed_parent(known, getpid()), (uint32_t)getppid());
    cr_expect_eq(listed_parent(known, getpid()), 0);
    cr_expect_eq(listed_parent(NULL, getpid()), (uint32_t)getppid());
}
