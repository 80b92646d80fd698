/* A forecast of whether a command will run code that was built with -pg or -finstrument-functions. */
#pragma once
#include "base/system/library_lists.h"
#include <stdbool.h>

/* Looks at the program, at programs and libraries that its arguments or its script name, and at the libraries that all
 * those load at the start. */
bool hooked_command_needs_hooks(char *const *command, LibraryLists *libraries);

/* Whether the program is an ELF file that needs no dynamic linker. */
bool hooked_command_is_static(const char *program);

bool hooked_command_is_32_bit(const char *program);
