/* Rebinding a loaded library's functions, so that other modules call replacements. Only data changes: the library's
 * dynamic symbols, for the modules that bind later, and the tables of those that have bound. It is for a
 * constructor, while the dynamic linker loads nothing else. A page that may not be changed is left as it is. */
#pragma once
#include <stdbool.h>

/* Returns the function to call in place of `function`, or NULL to leave it. */
typedef void *ChooseReplacement(const char *name, void *function);

/* Rebinds the first library whose soname begins with `soname` and that has a function to replace. False if there is
 * none. A function is offered only while it has no replacement. */
bool rebind_library(const char *soname, ChooseReplacement *choose);
