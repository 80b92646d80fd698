/* The owner of a function, source file or module. Every question of whether code is the user's has its answer here. */
#pragma once

typedef enum {
    /* It comes with the compiler, the C library or a GPU toolkit, or from an installed header. Its work is best told as
     * that of its caller. */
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
