/* The static probes of an ELF file, as SystemTap describes them in .note.stapsdt. Stripping leaves them. */
#pragma once
#include "symbolizer/elf/object_file.h"

/* An address in the body of the function that holds the first probe of that name; 0 if there is none. */
uint64_t probe_find_code(const ObjectFile *file, const char *provider, const char *name);
