/* The owner of a function, source file or module. Every question of whether code is the user's has its answer here. */
#pragma once
#include <stdbool.h>

typedef enum {
    /* It comes with the compiler, the C library or a GPU toolkit, or from an installed header or Python's standard
     * library. Its work is best told as that of its caller. */
    OWNER_TOOLCHAIN,
    /* A library that the user did not build, but whose functions the user calls by name, as MPI's or cuBLAS's. */
    OWNER_LIBRARY,
    /* The default, where nothing shows another owner. */
    OWNER_USER,
} CodeOwner;

/* What is known of some code. Any of these may be NULL. */
typedef struct {
    const char *function; /* Its demangled name. */
    const char *file;
    const char *module, *module_path;
} CodeOrigin;

CodeOwner code_owner(CodeOrigin code);

/* Whether a module is a program of the system's or an interpreter. Its functions are the best names that its stacks
 * have, but the user did not write them. `path` may be NULL. */
bool program_is_installed(const char *module, const char *path);
