/* MiniDebugInfo: the compressed symbol table that Fedora and its relatives leave in a stripped binary. */
#pragma once
#include "symbolizer/elf/damage.h"
#include "symbolizer/elf/object_file.h"

/* The file in .gnu_debugdata, which the caller owns; NULL if there is none or it is damaged. */
ObjectFile *embedded_symbols_open(const ObjectFile *binary, Damage *damage);
