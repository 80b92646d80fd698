#include <criterion/criterion.h>

#include "profile/known_libraries.h"

Test(known_libraries, are_known_under_the_names_that_their_copies_have)
{
    cr_expect_eq(library_kind("libc.so.6"), LIBRARY_LIBC);
    cr_expect_eq(library_kind("libc-2.31.so"), LIBRARY_LIBC);
    cr_expect_eq(library_kind("ld-2.31.so"), LIBRARY_DYNAMIC_LINKER);
    cr_expect_eq(library_kind("libgomp-a34b3233.so.1"), LIBRARY_GNU_OPENMP);
    cr_expect_eq(library_kind("libiomp5.so"), LIBRARY_LLVM_OPENMP);
    cr_expect_eq(library_kind("libOpenCL-1a2b.so.1"), LIBRARY_OPENCL_LOADER);
    cr_expect_eq(library_kind("libclang_rt.asan-x86_64.so"), LIBRARY_SANITIZER);
    cr_expect_eq(library_kind("libclang-cpp.so.15"), LIBRARY_COMPILER);
    cr_expect_eq(library_kind("libgpprof-host-guarded.so"), LIBRARY_HOST_AGENT);
}

Test(known_libraries, a_like_name_is_not_enough)
{
    const char *const names[] = {"libpthreadpool.so",
                                 "libcurl.so.4",
                                 "libmpir.so.23",
                                 "libomptarget.so",
                                 "libgomp-plugin-nvptx.so.1",
                                 "ld-new",
                                 ""};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        cr_expect_eq(library_kind(names[i]), LIBRARY_UNKNOWN, "%s", names[i]);
    cr_expect_eq(library_kind(NULL), LIBRARY_UNKNOWN);
}
