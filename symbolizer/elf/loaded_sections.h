/* Recovers, for a binary that has lost its section table, the sections that the dynamic linker can find: dynamic
 * symbols, notes and unwind rules. */
#pragma once
#include <gelf.h>
#include <glib.h>

/* A copy of the file behind `fd` and `elf` with a table of those sections; NULL if it has none or cannot be read. */
GBytes *loaded_sections_restore(int fd, size_t file_size, Elf *elf);
