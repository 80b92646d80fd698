#include <criterion/criterion.h>

#include "report/code/code_owner.h"

static CodeOwner of_file(const char *path)
{
    return code_owner((CodeOrigin){.file = path});
}

Test(code_owner, a_runtime_is_the_toolchains_wherever_it_is_installed)
{
    cr_expect_eq(code_owner((CodeOrigin){"memcpy", "./string/memcpy.c", "libc.so.6", "/lib/libc.so.6"}),
                 OWNER_TOOLCHAIN);
    cr_expect_eq(code_owner((CodeOrigin){.module = "libomp.so", .module_path = "/home/a/llvm/libomp.so"}),
                 OWNER_TOOLCHAIN);
    cr_expect_eq(code_owner((CodeOrigin){.module = "libasan.so.8"}), OWNER_TOOLCHAIN);
}

Test(code_owner, a_library_is_told_by_its_folder_or_its_vendor)
{
    cr_expect_eq(code_owner((CodeOrigin){.module = "libz.so.1", .module_path = "/usr/lib/libz.so.1"}), OWNER_LIBRARY);
    cr_expect_eq(code_owner((CodeOrigin){.module = "libz.so.1", .module_path = "/home/a/libz.so.1"}), OWNER_USER);
    cr_expect_eq(code_owner((CodeOrigin){.module = "libcublas.so.12", .module_path = "/home/a/x"}), OWNER_LIBRARY);
    cr_expect_eq(code_owner((CodeOrigin){.module = "libLLVM-15.so", .module_path = "/home/a/x"}), OWNER_USER);
    cr_expect_eq(code_owner((CodeOrigin){0}), OWNER_USER);
}

Test(code_owner, installed_headers_are_not_the_users)
{
    cr_expect_eq(of_file("/usr/include/eigen3/Eigen/Core"), OWNER_TOOLCHAIN);
    cr_expect_eq(of_file("/sw/gcc/13/include/c++/13/vector"), OWNER_TOOLCHAIN);
    cr_expect_eq(of_file("/usr/local/cuda/include/cuda_fp16.hpp"), OWNER_TOOLCHAIN);
    cr_expect_eq(of_file("/sw/12.4/bin/../targets/x86_64-linux/include/sm_30_intrinsics.hpp"), OWNER_TOOLCHAIN);
    cr_expect_eq(of_file("/home/a/env/site-packages/nvidia/cuda_runtime/include/mma.hpp"), OWNER_TOOLCHAIN);
}

Test(code_owner, a_projects_folders_may_have_any_name)
{
    cr_expect_eq(of_file("/home/a/solver/include/grid.h"), OWNER_USER);
    cr_expect_eq(of_file("/home/a/solver/cuda/include/stencil.cuh"), OWNER_USER);
    cr_expect_eq(of_file("/home/a/rocket/thrust/nozzle.c"), OWNER_USER);
}

Test(code_owner, names_tell_what_is_linked_in)
{
    cr_expect_eq(code_owner((CodeOrigin){.function = "std::sort", .module = "app"}), OWNER_TOOLCHAIN);
    cr_expect_eq(code_owner((CodeOrigin){.function = "thrust::reduce", .file = "/home/a/deps/reduce.inl"}),
                 OWNER_TOOLCHAIN);
    cr_expect_eq(code_owner((CodeOrigin){.function = "__libc_read", .file = "read.o"}), OWNER_TOOLCHAIN);
    cr_expect_eq(code_owner((CodeOrigin){.function = "__list_add", .file = "/home/a/list.c"}), OWNER_USER);
    cr_expect_eq(code_owner((CodeOrigin){.function = "__pyx_pf_solve", .module = "solve.so"}), OWNER_USER);
}

static CodeOwner of_python(const char *name, const char *file)
{
    return code_owner((CodeOrigin){name, file, "[python]", "/usr/bin/python3.11"});
}

Test(code_owner, of_python_goes_by_its_file)
{
    cr_expect_eq(of_python("__init__", "model.py"), OWNER_USER);
    cr_expect_eq(of_python("run", "/home/a/python3.11/run.py"), OWNER_USER);
    cr_expect_eq(of_python("main", "/home/a/bin/tool"), OWNER_USER);
    cr_expect_eq(of_python("typed", "<string>"), OWNER_USER);
    cr_expect_eq(of_python("<module>", "<string>"), OWNER_TOOLCHAIN);
    cr_expect_eq(of_python("<module>", "/home/a/venv/bin/pip"), OWNER_LIBRARY);
    cr_expect_eq(of_python("svd", "/usr/lib/python3/dist-packages/numpy/linalg/linalg.py"), OWNER_LIBRARY);
    cr_expect_eq(of_python("svd", "/home/a/venv/lib/python3.12/site-packages/numpy/linalg.py"), OWNER_LIBRARY);
    cr_expect_eq(of_python("dumps", "/opt/env/lib/python3.14t/json/__init__.py"), OWNER_TOOLCHAIN);
    cr_expect_eq(of_python("join", "<frozen posixpath>"), OWNER_TOOLCHAIN);
    cr_expect_eq(of_python("svd", "<__array_function__ internals>"), OWNER_TOOLCHAIN);
    cr_expect_eq(of_python("__create_fn__.<locals>.__init__", "<string>"), OWNER_TOOLCHAIN);
    cr_expect_eq(code_owner((CodeOrigin){"add", "../src/add.c", "_core.so", "/v/site-packages/numpy/_core.so"}),
                 OWNER_LIBRARY);
}
