/* The libraries that come with a C library or a compiler, by their sonames, wherever they are installed. */
#pragma once
#include "base/name_lists.h"

/* Of C and C++. Any library or driver may call them. */
static inline bool module_is_c_runtime(const char *name)
{
    return has_any_prefix(name, LIST("libc.so", "libm.so", "libdl.so", "librt.so", "libpthread", "ld-linux",
                                     "linux-vdso", "libgcc_s", "libunwind", "libstdc++", "libc++"));
}

/* Those, and the ones of Fortran and OpenMP. */
static inline bool module_is_language_runtime(const char *name)
{
    return module_is_c_runtime(name) || has_any_prefix(name, LIST("libgfortran", "libquadmath", "libgomp."));
}
