/* Gets the counting libraries into a program, after any that the user has named in the same way. */
#pragma once
#include <glib.h>

/* The path of one of them, if the dynamic linker can be given it. The caller frees it. */
char *count_environment_library(const char *name, GError **error);

/* These take an environment and return it. */
char **count_environment_preload(char **environment, const char *library);
char **count_environment_audit(char **environment, const char *library);
