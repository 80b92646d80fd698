/* The libraries that programs would load at their start. The dynamic linker knows every rule of the search, and lists
 * them without running any of their code. That takes a process, so each program's list is kept. Not thread-safe. */
#pragma once
#include <glib.h>

typedef struct LibraryLists LibraryLists;

LibraryLists *library_lists_create(void);
void library_lists_destroy(LibraryLists *lists);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LibraryLists, library_lists_destroy)

/* The paths of the program's libraries, ended by NULL; none if `program` is no dynamic program. `opened_later`, which
 * may be NULL, is a library that the program is thought to dlopen: it is then in this list and later ones, if it is
 * found. The result is borrowed until the next call with an `opened_later`. */
char *const *library_lists_get(LibraryLists *lists, const char *program, const char *opened_later);
