#include "sampler/counting/function_entries.h"

#include <dlfcn.h>
#include <link.h>

#include "profile/known_libraries.h"
#include "sampler/counting/code_symbols.h"
#include "sampler/unwind/processor.h"
#include "symbolizer/names/function_name.h"
#include "symbolizer/names/symbol_origin.h"

enum { MAX_LISTED_NAMES = 100000 };

typedef struct {
    const Binary *binary;
    const char *name;
    char *word; /* A part of the name that any linkage name for it has. */
    bool is_system_library, has_dynamic_match;
    FunctionEntries *found;
} Search;

/* The last identifier outside brackets, or "" where mangling may abbreviate it. */
static char *telling_word(const char *name)
{
    const char *word = "";
    size_t length = 0;
    int depth = 0;
    for (const char *at = name; *at && !strstr(name, "operator");) {
        size_t span = 0;
        while (g_ascii_isalnum(at[span]) || at[span] == '_')
            span++;
        if (span && depth == 0 && at[-(at > name)] != ' ')
            word = at, length = span;
        depth += (strchr("<({[", *at) != NULL) - (strchr(">)}]", *at) != NULL);
        at += MAX(span, 1);
    }
    return g_strndup(word, g_str_has_prefix(name, "std::") ? 0 : length);
}

static bool is_named(const Search *search, const CodeSymbol *symbol)
{
    const char *wanted = search->name;
    if (!strstr(symbol->name, search->word))
        return false;
    g_autofree char *origin = g_strndup(symbol->name, symbol_origin_length(symbol->name));
    g_autofree char *external_procedure = g_strconcat(wanted, "_", NULL);
    if (g_str_equal(symbol->name, wanted) || g_str_equal(origin, wanted) || g_str_equal(origin, external_procedure))
        return true;
    /* The symbol of a contained procedure, such as inner.0, lacks its host's name. */
    const char *last = g_strrstr(wanted, "::");
    if (last && g_str_equal(origin, last + 2) && symbol->name[strlen(origin)] == '.' &&
        g_ascii_isdigit(symbol->name[strlen(origin) + 1]))
        return true;
    FunctionName name = function_name_from_symbol(origin);
    bool same = g_str_equal(name.name, wanted) || g_strcmp0(name.signature, wanted) == 0;
    function_name_clear(&name);
    return same;
}

typedef struct {
    void *library, *code;
    const char *name;
    GString *sharers;
} Choice;

static void note_sharer(void *context, const CodeSymbol *symbol)
{
    Choice *choice = context;
    if (symbol->is_indirect && !symbol->is_old_version && symbol->name[0] != '_' &&
        !g_str_equal(symbol->name, choice->name) && dlsym(choice->library, symbol->name) == choice->code)
        g_string_append_printf(choice->sharers, "%s%s", choice->sharers->len ? ", " : "", symbol->name);
}

/* Only for a library that gpprof has loaded too, such as libc or libm: no other library's code may run in gpprof. */
static bool resolve(const Binary *binary, const CodeSymbol *symbol, FunctionEntry *entry)
{
    struct stat status;
    struct link_map *own = NULL, *holder = NULL;
    Choice choice = {.name = symbol->name};
    if (stat(binary->path, &status) == 0 && status.st_ino == binary->status.st_ino &&
        status.st_dev == binary->status.st_dev)
        choice.library = dlopen(binary->path, RTLD_LAZY | RTLD_NOLOAD);
    if (!choice.library)
        return false;
    choice.code =
        symbol->version ? dlvsym(choice.library, symbol->name, symbol->version) : dlsym(choice.library, symbol->name);
    bool resolved = choice.code && dlinfo(choice.library, RTLD_DI_LINKMAP, &own) == 0 &&
                    dladdr1(choice.code, &(Dl_info){0}, (void **)&holder, RTLD_DL_LINKMAP) && holder == own;
    if (resolved) {
        choice.sharers = g_string_new(NULL);
        code_symbols_visit(binary->elf, SHT_DYNSYM, note_sharer, &choice);
        entry->address = (uintptr_t)choice.code - own->l_addr;
        entry->is_chosen = true;
        entry->sharers = g_string_free(choice.sharers, choice.sharers->len == 0);
    }
    dlclose(choice.library);
    return resolved;
}

/* A program's own `step` or `add` must not lose its breakpoint to the C library's private functions. */
static bool is_candidate(const Search *search, const CodeSymbol *symbol)
{
    if (symbol->is_dynamic)
        return true;
    return !symbol->is_import && !strchr(symbol->name, '@') && !search->has_dynamic_match &&
           !(search->is_system_library && search->name[0] != '_');
}

static bool has_entry(const Search *search, const CodeSymbol *symbol)
{
    for (guint i = 0; i < search->found->entries->len && !symbol->is_dynamic; i++)
        if (g_array_index(search->found->entries, FunctionEntry, i).address == symbol->address)
            return true;
    return false;
}

static void consider(void *context, const CodeSymbol *symbol)
{
    Search *search = context;
    FunctionEntries *found = search->found;
    if (!is_candidate(search, symbol) || !is_named(search, symbol) || has_entry(search, symbol))
        return;
    if (symbol->is_import) {
        if (symbol->version)
            g_ptr_array_add(found->imported_versions, g_strdup(symbol->version));
        return;
    }
    search->has_dynamic_match |= search->is_system_library && symbol->is_dynamic;
    EntryKind kind = g_str_equal(symbol->name, search->name) ? ENTRY_OF_CALL : code_symbol_entry_kind(symbol->name);
    found->is_partly_inlined |= kind == ENTRY_OF_REST;
    if (kind != ENTRY_OF_CALL)
        return;
    FunctionEntry entry = {.address = symbol->address, .is_old_version = symbol->is_old_version};
    if (symbol->is_indirect && !(symbol->is_dynamic && resolve(search->binary, symbol, &entry))) {
        found->is_unresolved = true;
        return;
    }
    entry.version = g_strdup(symbol->version);
    entry.loops_to_start =
        !symbol->is_indirect && processor_loops_to_start(search->binary, symbol->address, symbol->size);
    g_array_append_val(found->entries, entry);
}

static void entry_clear(gpointer entry)
{
    g_free(((FunctionEntry *)entry)->version);
    g_free(((FunctionEntry *)entry)->sharers);
}

static bool is_system_library(const Binary *binary)
{
    return binary->elf &&
           (library_kind(binary_soname(binary)) & (LIBRARY_LIBC | LIBRARY_LIBM | LIBRARY_DYNAMIC_LINKER));
}

typedef struct {
    const char *word;
    GPtrArray *symbols;
} Gathering;

static void gather(void *context, const CodeSymbol *symbol)
{
    Gathering *gathering = context;
    if (strstr(symbol->name, gathering->word))
        g_ptr_array_add(gathering->symbols, g_strdup(symbol->name));
}

/* For a visitor that demangles each symbol that contains `word`. */
static void visit_names(const Binary *binary, const char *word, CodeSymbolVisitor *visit, void *context)
{
    g_autoptr(GPtrArray) symbols = g_ptr_array_new_with_free_func(g_free);
    code_symbols_visit_all(binary, gather, &(Gathering){word, symbols});
    function_names_prepare(symbols);
    code_symbols_visit_all(binary, visit, context);
}

FunctionEntries *function_entries_find(const Binary *binary, const char *name)
{
    FunctionEntries *found = g_new0(FunctionEntries, 1);
    found->entries = g_array_new(FALSE, FALSE, sizeof(FunctionEntry));
    found->imported_versions = g_ptr_array_new_with_free_func(g_free);
    g_array_set_clear_func(found->entries, entry_clear);
    Search search = {binary, name, telling_word(name), is_system_library(binary), false, found};
    visit_names(binary, search.word, consider, &search);
    g_free(search.word);
    /* The copies that target_clones makes are found by their names. */
    found->is_unresolved &= found->entries->len == 0 || search.is_system_library;
    return found;
}

void function_entries_destroy(FunctionEntries *found)
{
    g_array_unref(found->entries);
    g_ptr_array_unref(found->imported_versions);
    g_free(found);
}

static void list_name(void *names, const CodeSymbol *symbol)
{
    if (symbol->is_import || g_hash_table_size(names) >= MAX_LISTED_NAMES)
        return;
    FunctionName name = function_name_from_symbol(symbol->name);
    g_hash_table_add(names, g_steal_pointer(&name.name));
    function_name_clear(&name);
}

void function_entries_list_names(const Binary *binary, GHashTable *names)
{
    if (is_system_library(binary))
        code_symbols_visit(binary->elf, SHT_DYNSYM, list_name, names);
    else
        visit_names(binary, "", list_name, names);
}
