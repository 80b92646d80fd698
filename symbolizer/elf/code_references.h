/* Finds the instructions that call a function or take its address, without a disassembler. */
#pragma once
#include "symbolizer/elf/object_file.h"

typedef struct {
    uint64_t site, target;
    bool is_call;
} CodeReference;

typedef struct {
    GHashTable *by_target; /* From each wanted address, as a pointer, to a GArray that its CodeReferences join. */
    uint64_t lowest, highest;
} ReferenceSearch;

/* Searches all the code of `file`. It finds nothing for an unknown processor. */
void code_references_search(const ObjectFile *file, ReferenceSearch *search);

/* For the code of each processor, which offers whatever looks like a reference. */
void code_references_offer(ReferenceSearch *search, CodeReference reference);
void code_references_scan_x86_64(const uint8_t *code, size_t size, uint64_t address, ReferenceSearch *search);
void code_references_scan_aarch64(const uint8_t *code, size_t size, uint64_t address, ReferenceSearch *search);
