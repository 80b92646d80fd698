#include "sampler/counting/entry_kinds.h"

#include "symbolizer/names/symbol_origin.h"

/* The symbols of a binary that need a check: pieces of functions, and variants of constructors and destructors. */
typedef struct {
    RangeIndex *ranges; /* To positions in `names`. */
    GPtrArray *names;
} Symbols;

static void symbols_destroy(gpointer symbols)
{
    range_index_destroy(((Symbols *)symbols)->ranges);
    g_ptr_array_unref(((Symbols *)symbols)->names);
    g_free(symbols);
}

EntryKinds *entry_kinds_create(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, symbols_destroy);
}

void entry_kinds_destroy(EntryKinds *kinds)
{
    g_hash_table_unref(kinds);
}

static bool is_variant_mark(const char *at)
{
    return (at[0] == 'C' || at[0] == 'D') && at[1] >= '0' && at[1] <= '2' && at[2] && strchr("EIB", at[2]);
}

static void note_symbol(void *context, const CodeSymbol *symbol)
{
    Symbols *symbols = context;
    bool matters = code_symbol_entry_kind(symbol->name) != ENTRY_OF_CALL;
    for (const char *at = g_str_has_prefix(symbol->name, "_Z") ? symbol->name : ""; *at && !matters; at++)
        matters = is_variant_mark(at);
    if (!matters || symbol->is_import)
        return;
    range_index_add(symbols->ranges, symbol->address, symbol->address + symbol->size, symbols->names->len);
    g_ptr_array_add(symbols->names, g_strdup(symbol->name));
}

/* NULL unless the symbol at `address` is one of the Symbols. */
static const char *name_at(EntryKinds *kinds, const Binary *binary, uint64_t address)
{
    Symbols *symbols = g_hash_table_lookup(kinds, binary);
    if (!symbols) {
        symbols = g_memdup2(&(Symbols){range_index_create(), g_ptr_array_new_with_free_func(g_free)}, sizeof *symbols);
        g_hash_table_insert(kinds, (gpointer)binary, symbols);
        code_symbols_visit_all(binary, note_symbol, symbols);
    }
    const IndexedRange *range = range_index_find(symbols->ranges, address);
    return range ? symbols->names->pdata[range->value] : NULL;
}

EntryKind entry_kinds_find(EntryKinds *kinds, const Binary *binary, uint64_t address)
{
    const char *name = name_at(kinds, binary, address);
    return name ? code_symbol_entry_kind(name) : ENTRY_OF_CALL;
}

bool entry_kinds_is_delegation(EntryKinds *kinds, const Binary *binary, uint64_t from, uint64_t to)
{
    const char *outer = name_at(kinds, binary, from), *inner = name_at(kinds, binary, to);
    size_t length = outer ? symbol_origin_length(outer) : 0, same = 0;
    if (!outer || !inner || length != symbol_origin_length(inner))
        return false;
    while (same < length && outer[same] == inner[same])
        same++;
    return same > 0 && same < length && is_variant_mark(outer + same - 1) && is_variant_mark(inner + same - 1) &&
           outer[same] < inner[same] && memcmp(outer + same + 1, inner + same + 1, length - same - 1) == 0;
}
