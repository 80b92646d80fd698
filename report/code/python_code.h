/* What the file and name of a Python function say of it. No `path` may be NULL. */
#pragma once
#include <stdbool.h>

#define PYTHON_TOP_LEVEL "<module>"

typedef enum {
    PYTHON_HOME_ELSEWHERE,
    PYTHON_HOME_STANDARD, /* The standard library, frozen or not, and its extension modules. */
    PYTHON_HOME_PACKAGES, /* site-packages, or Debian's dist-packages. */
} PythonHome;

/* Of a source file or an extension module. */
PythonHome python_home(const char *path);

/* The end of `path` that says which module it is, as json/encoder.py, train.py or model/__init__.py. */
const char *python_short_path(const char *path);

/* As json.encoder, whether or not the module is frozen. The caller frees it. */
char *python_module_name(const char *path);

/* Whether code of that file finds and loads modules. */
bool python_file_is_importer(const char *path);

/* A qualified name's last part. Before 3.11 that is all that code knows. */
const char *python_own_name(const char *name);

/* Whether the name shows that a library's users do not call it themselves, as with _call_impl or a local wrapper. */
bool python_name_is_private(const char *name);
