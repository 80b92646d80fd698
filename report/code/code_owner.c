#include "report/code/code_owner.h"

#include "base/text/name_lists.h"
#include "profile/known_libraries.h"
#include "profile/rows.h"
#include "report/code/python_code.h"

/* A CUDA toolkit can be anywhere, so it is known by the folder above its `include`. A project may have a folder that
 * is called plain `cuda` too, so that name counts only where software is installed. */
static bool is_toolkit_header(const char *path)
{
    const char *include = strstr(path, "/include/");
    if (!include)
        return false;
    g_autofree char *root = g_strndup(path, include - path);
    return g_pattern_match_simple("*/targets/*-linux", root) || g_str_has_suffix(root, "/bin/..") ||
           g_pattern_match_simple("*/nvidia/cu*", root) || g_pattern_match_simple("cuda-1?.*", basename(root)) ||
           (g_str_has_prefix(basename(root), "cuda") && has_any_prefix(root, LIST("/usr/", "/opt/")));
}

static bool is_installed_source(const char *path)
{
    return has_any_prefix(path, LIST("/usr/include/", "/usr/local/include/", "/usr/lib/", "/rustc/")) ||
           has_any_part(path, LIST("/include/c++/", "/include/thrust/", "/include/cub/", "/lib/gcc/", "/lib/clang/",
                                   "/.cargo/registry/", "/include/python3", "/src/conda/python-")) ||
           is_toolkit_header(path);
}

/* Header libraries are known by their namespaces, since projects keep copies of them anywhere. Names with two leading
 * underscores are reserved, so they mark a statically linked C library. Programs and Cython use such names too, but
 * have source paths; a symbol table gives at most a file's base name. */
static bool has_toolchain_name(const char *name, const char *file)
{
    return has_any_prefix(name, LIST("std::", "__gnu_cxx::", "thrust::", "cub::", "Eigen::", "boost::", "Kokkos::",
                                     "RAJA::", "_gfortran_")) ||
           g_str_has_suffix(name, "@plt") ||
           (g_str_has_prefix(name, "__") && !g_str_has_prefix(name, "__pyx_") && !(file && strchr(file, '/')));
}

static bool is_system_program(const char *path)
{
    return has_any_prefix(path, LIST("/usr/bin/", "/usr/sbin/", "/usr/libexec/", "/bin/", "/sbin/"));
}

/* Of a Python source file or an extension module. */
static CodeOwner owner_of_python_file(const char *path)
{
    PythonHome home = path ? python_home(path) : PYTHON_HOME_ELSEWHERE;
    return home == PYTHON_HOME_STANDARD ? OWNER_TOOLCHAIN : home == PYTHON_HOME_PACKAGES ? OWNER_LIBRARY : OWNER_USER;
}

/* Code in no file has a name in angle brackets. Libraries write such code, unless it was typed in. `<string>` is that
 * of python -c, but also of the methods that dataclasses and namedtuple write, and of the top level of whatever a
 * library passes to exec or to a child that it spawns. */
static bool is_generated_python(const char *name, const char *file)
{
    if (g_str_equal(file, "<string>"))
        return has_any_prefix(name, LIST("__", "<lambda>", PYTHON_TOP_LEVEL));
    return file[0] == '<' && !has_any_prefix(file, LIST("<stdin", "<python-input-", "<ipython-input-", "<timeit-src>"));
}

/* What an installer puts in a `bin` folder has only a top level, which calls the package. */
static CodeOwner owner_of_python(const char *name, const char *file)
{
    if (!file || is_generated_python(name, file))
        return OWNER_TOOLCHAIN;
    g_autofree char *folder = g_path_get_dirname(file);
    bool is_launcher =
        g_str_has_prefix(name, PYTHON_TOP_LEVEL) && g_str_has_suffix(folder, "/bin") && !g_str_has_suffix(file, ".py");
    return MIN(owner_of_python_file(file), is_launcher || is_system_program(file) ? OWNER_LIBRARY : OWNER_USER);
}

/* conda's packages keep the paths of the machines that built them. */
static bool is_conda_source(const char *path)
{
    return path && has_any_prefix(path, LIST("/usr/local/src/conda/", "/home/conda/feedstock_root/"));
}

CodeOwner code_owner(CodeOrigin code)
{
    if (g_strcmp0(code.module, PYTHON_MODULE_NAME) == 0)
        return owner_of_python(code.function ? code.function : "", code.file);
    LibraryKind library = library_kind(code.module);
    if ((library & LIBRARIES_OF_TOOLCHAIN) || (code.file && is_installed_source(code.file)) ||
        (code.function && has_toolchain_name(code.function, code.file)))
        return OWNER_TOOLCHAIN;
    /* An interpreter or a compiler may well be the program that its user is working on. */
    bool is_vendors = library & ~(LIBRARY_PYTHON | LIBRARY_COMPILER);
    bool is_installed = is_vendors || path_is_system_library(code.module_path) || is_conda_source(code.file);
    return MIN(owner_of_python_file(code.module_path), is_installed ? OWNER_LIBRARY : OWNER_USER);
}

bool program_is_installed(const char *module, const char *path)
{
    return library_kind(module) == LIBRARY_PYTHON || (path && is_system_program(path));
}
