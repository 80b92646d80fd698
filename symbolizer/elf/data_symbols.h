/* A module's static variables, from its symbols. Few are ever asked for, so there is no index. */
#pragma once
#include "symbolizer/elf/object_file.h"

typedef struct {
    const char *name; /* Borrowed from the file; NULL if there is no symbol. It may end in a version. */
    uint64_t start, size;
} DataSymbol;

/* Whether the link-time `address` is in a segment that is writable and holds no code. `elf` may be NULL. */
bool elf_has_variable_at(Elf *elf, uint64_t address);

/* `debug_file` may be NULL. */
DataSymbol data_symbol_find(const ObjectFile *binary, const ObjectFile *debug_file, uint64_t address);
