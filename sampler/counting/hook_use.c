#include "sampler/counting/hook_use.h"

#include "sampler/counting/code_symbols.h"

typedef struct {
    bool has_imports;
    HookUse use;
} Search;

static void look_for_import(void *context, const CodeSymbol *symbol)
{
    static const char *const hooks[] = {"mcount", "_mcount", "__fentry__", "__cyg_profile_func_enter", NULL};
    Search *search = context;
    search->has_imports |= symbol->is_import;
    if (symbol->is_import && g_strv_contains(hooks, symbol->name))
        search->use = HOOKS_IMPORTED;
}

static void look_for_definition(void *context, const CodeSymbol *symbol)
{
    if (g_str_equal(symbol->name, "__mcount_internal"))
        ((Search *)context)->use = HOOKS_LINKED_IN;
}

HookUse hook_use_of(Elf *elf)
{
    Search search = {0};
    /* gpprof's hooks cannot be loaded into 32-bit code. */
    if (gelf_getclass(elf) == ELFCLASS32)
        return search.use;
    code_symbols_visit(elf, SHT_DYNSYM, look_for_import, &search);
    if (!search.has_imports)
        code_symbols_visit(elf, SHT_SYMTAB, look_for_definition, &search);
    return search.use;
}
