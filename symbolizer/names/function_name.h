/* Turns a linkage name into the name of its source function. Thread-safe. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *name;      /* Never NULL. Qualified, with no return type or parameter list; clones read as their origin. */
    char *signature; /* `name` with its parameters, or all that it leaves out in Rust; else NULL. */
    bool is_partial; /* The symbol is mangled in a way that the demangler knows only in part, or not at all. */
} FunctionName;

/* Understands C, C++ (CUDA kernels too), Fortran and Rust symbols. Anything else is kept as it is. */
FunctionName function_name_from_symbol(const char *symbol);
void function_name_clear(FunctionName *name);

/* Makes function_name_from_symbol quicker for these symbols. Worth calling for hundreds or more. */
void function_names_prepare(const GPtrArray *symbols);
