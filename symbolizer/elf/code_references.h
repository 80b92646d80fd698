/* Finds the instructions of an ELF file that call a function or take its address. */
#pragma once
#include "base/isa/references.h"
#include "symbolizer/elf/object_file.h"

/* Searches all the code of `file`. It finds nothing for an unknown processor. */
void code_references_search(const ObjectFile *file, ReferenceSearch *search);
