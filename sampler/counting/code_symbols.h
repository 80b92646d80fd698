/* The symbols of an ELF file as counting needs them: imports, versions and indirect functions included. */
#pragma once
#include <gelf.h>

#include "symbolizer/binary.h"

typedef struct {
    const char *name;
    const char *version; /* NULL unless it is a dynamic symbol that has one. */
    uint64_t address, size;
    bool is_dynamic, is_import, is_indirect, is_old_version;
} CodeSymbol;

typedef void CodeSymbolVisitor(void *context, const CodeSymbol *symbol);

/* Visits the functions and imports in the table of that `type`, SHT_DYNSYM or SHT_SYMTAB. `elf` may be NULL. Returns
 * whether there is such a table. */
bool code_symbols_visit(Elf *elf, unsigned type, CodeSymbolVisitor *visit, void *context);

/* Visits the dynamic symbols, and then those of the full table, which may be in a debug file. Strings last for the
 * call. */
void code_symbols_visit_all(const Binary *binary, CodeSymbolVisitor *visit, void *context);

typedef enum {
    ENTRY_OF_CALL, /* The function itself, or a specialised copy. */
    ENTRY_OF_REST, /* The rest of a function whose start is inlined in a caller. */
    ENTRY_OF_PIECE /* A cold part, a parallel region, a resumption or the like, which is no call of the function. */
} EntryKind;

EntryKind code_symbol_entry_kind(const char *name);
