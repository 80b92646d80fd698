#include "base/system/library_lists.h"

#include <criterion/criterion.h>

static bool has_library(char *const *paths, const char *name)
{
    for (; *paths; paths++)
        if (g_str_equal(basename(*paths), name))
            return true;
    return false;
}

Test(library_lists, a_program_is_listed_once_under_any_of_its_names)
{
    g_autoptr(LibraryLists) lists = library_lists_create();
    g_autofree char *own_path = g_file_read_link("/proc/self/exe", NULL);
    char *const *paths = library_lists_get(lists, "/proc/self/exe", NULL);
    cr_expect(has_library(paths, "libc.so.6"));
    cr_expect_not(has_library(paths, "linux-vdso.so.1"));
    cr_expect_eq(library_lists_get(lists, own_path, NULL), paths);
}

Test(library_lists, a_library_that_is_opened_later_stays_in_the_list)
{
    g_autoptr(LibraryLists) lists = library_lists_create();
    cr_expect_not(has_library(library_lists_get(lists, "/bin/sh", NULL), "libm.so.6"));
    char *const *paths = library_lists_get(lists, "/bin/sh", "libm.so.6");
    cr_expect(has_library(paths, "libm.so.6"));
    cr_expect_eq(library_lists_get(lists, "/bin/sh", NULL), paths);
}

Test(library_lists, what_is_no_program_has_no_libraries)
{
    g_autoptr(LibraryLists) lists = library_lists_create();
    const char *files[] = {"/proc/self/status", "/dev/null", "/", "/no/such/file"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        cr_expect_null(library_lists_get(lists, files[i], NULL)[0], "%s", files[i]);
}
