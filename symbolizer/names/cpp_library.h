/* Writes the standard library's templates as programmers do. Thread-safe. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Whether `name` is an inline namespace that only versions `scope`, as `__cxx11` does `std::`. */
bool cpp_library_is_version(const char *scope, const char *name, size_t length);

/* Removes the arguments that `template` has by default. They are spelt as by cpp_spelling.h. */
void cpp_library_drop_defaults(const char *template, GPtrArray *arguments);

/* The usual name for what then remains, as `std::string`, or NULL. The caller frees it. */
char *cpp_library_alias(const char *template, const GPtrArray *arguments);
