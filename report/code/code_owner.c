#include "report/code/code_owner.h"

#include "base/text/name_lists.h"
#include "profile/known_libraries.h"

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
                                   "/.cargo/registry/")) ||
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

CodeOwner code_owner(CodeOrigin code)
{
    LibraryKind library = library_kind(code.module);
    if ((library & LIBRARIES_OF_TOOLCHAIN) || (code.file && is_installed_source(code.file)) ||
        (code.function && has_toolchain_name(code.function, code.file)))
        return OWNER_TOOLCHAIN;
    /* An interpreter or a compiler may well be the program that its user is working on. */
    bool is_vendors = library & ~(LIBRARY_PYTHON | LIBRARY_COMPILER);
    return is_vendors || path_is_system_library(code.module_path) ? OWNER_LIBRARY : OWNER_USER;
}

bool program_is_installed(const char *module, const char *path)
{
    return library_kind(module) == LIBRARY_PYTHON ||
           (path && has_any_prefix(path, LIST("/usr/bin/", "/usr/sbin/", "/usr/libexec/", "/bin/", "/sbin/")));
}
