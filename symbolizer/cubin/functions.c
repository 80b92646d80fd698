#include "symbolizer/cubin/functions.h"

#include "symbolizer/cubin/address_search.h"

struct CubinFunctions {
    GArray *by_address;   /* CubinFunction */
    GHashTable *by_index; /* These two point into `by_address`. */
    GHashTable *by_name;
};

static bool symbol_is_sound(const CubinElf *file, const CubinSymbol *symbol)
{
    ByteReader section = cubin_elf_read_section(file, cubin_address_section(symbol->address));
    ByteReader code = byte_reader_from(section, cubin_address_offset(symbol->address));
    return symbol->name && *symbol->name && symbol->size <= code.left;
}

/* Puts a function before the copies that it carries. */
static int function_compare(gconstpointer left, gconstpointer right)
{
    const CubinFunction *a = left, *b = right;
    return a->start != b->start ? address_compare(&a->start, &b->start) : address_compare(&b->end, &a->end);
}

static const CubinFunction *function_or_enclosing_at(const CubinFunction *function, uint64_t address)
{
    while (function && address >= function->end)
        function = function->enclosing;
    return function;
}

static const char *function_strip_copy_prefix(const CubinFunction *function)
{
    const char *name = function->full_symbol;
    if (!function->enclosing || name[0] != '$')
        return name;
    /* The kernel's name may itself hold a dollar sign. */
    const char *kernel = function->enclosing->full_symbol;
    const char *separator = strchr(name + 1 + (g_str_has_prefix(name + 1, kernel) ? strlen(kernel) : 0), '$');
    return separator && separator[1] ? separator + 1 : name;
}

static void functions_index(CubinFunctions *functions)
{
    g_array_sort(functions->by_address, function_compare);
    const CubinFunction *previous = NULL;
    for (guint i = 0; i < functions->by_address->len; i++) {
        CubinFunction *function = &g_array_index(functions->by_address, CubinFunction, i);
        function->enclosing = function_or_enclosing_at(previous, function->start);
        function->symbol = function_strip_copy_prefix(function);
        previous = function;

        g_hash_table_insert(functions->by_index, GUINT_TO_POINTER(function->symbol_index), function);
        if (!g_hash_table_insert(functions->by_name, (gpointer)function->full_symbol, function))
            g_hash_table_insert(functions->by_name, (gpointer)function->full_symbol, NULL);
    }
}

CubinFunctions *cubin_functions_create(const CubinElf *file, bool *damaged)
{
    CubinFunctions *functions = g_new(CubinFunctions, 1);
    functions->by_address = g_array_new(FALSE, FALSE, sizeof(CubinFunction));
    functions->by_index = g_hash_table_new(NULL, NULL);
    functions->by_name = g_hash_table_new(g_str_hash, g_str_equal);

    for (uint32_t index = 0; index < file->symbol_count; index++) {
        CubinSymbol symbol;
        if (!cubin_elf_read_symbol(file, index, &symbol) || !symbol.is_function || symbol.size == 0)
            continue;
        if (!symbol_is_sound(file, &symbol)) {
            *damaged = true;
            continue;
        }
        CubinFunction function = {
            .start = symbol.address,
            .end = symbol.address + symbol.size,
            .full_symbol = symbol.name,
            .symbol_index = index,
            .is_kernel = symbol.is_kernel,
        };
        g_array_append_val(functions->by_address, function);
    }
    functions_index(functions);
    return functions;
}

void cubin_functions_destroy(CubinFunctions *functions)
{
    if (!functions)
        return;
    g_array_unref(functions->by_address);
    g_hash_table_unref(functions->by_index);
    g_hash_table_unref(functions->by_name);
    g_free(functions);
}

const CubinFunction *cubin_functions_at(const CubinFunctions *functions, uint64_t address)
{
    return function_or_enclosing_at(address_search(functions->by_address, address), address);
}

const CubinFunction *cubin_functions_by_index(const CubinFunctions *functions, uint32_t symbol_index)
{
    return g_hash_table_lookup(functions->by_index, GUINT_TO_POINTER(symbol_index));
}

const CubinFunction *cubin_functions_by_name(const CubinFunctions *functions, const char *full_symbol)
{
    return g_hash_table_lookup(functions->by_name, full_symbol);
}
