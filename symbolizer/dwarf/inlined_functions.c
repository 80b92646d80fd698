#include "symbolizer/dwarf/inlined_functions.h"

#include "symbolizer/dwarf/debug_sections.h"
#include "symbolizer/dwarf/die_names.h"

typedef struct {
    Dwarf_Die call;
    int language;
} Copy;

/* Each unit has its own entry for a header's function, so only names can match the entries. Making a full name is slow,
 * so it waits until a function with the same bare name is asked about. */
struct InlinedFunctions {
    SourceFunctions *functions;
    GHashTable *by_bare_name; /* -> a GArray with a Copy of each abstract entry */
    GHashTable *seen;         /* The addresses of those entries. */
    uint64_t code_start;
    int language; /* Of the unit being read. */
};

bool inlined_call_is_rejoined_part(const CodeLocation *callee, const CodeLocation *caller, Dwarf_Die *call)
{
    if (callee != caller)
        return false;
    Dwarf_Word line = die_number(call, DW_AT_call_line);
    return line == 0 || (line == callee->function_line &&
                         die_number(call, DW_AT_call_column) == die_number(call, DW_AT_decl_column));
}

static char *bare_name(Dwarf_Die *function)
{
    const char *name = die_string(function, DW_AT_name);
    return g_strdup_printf("%s %lu", name ? name : "", die_number(function, DW_AT_decl_line));
}

static bool is_true_copy(InlinedFunctions *inlined, Dwarf_Die *call, Dwarf_Die *container)
{
    Dwarf_Addr base, start, end;
    if ((dwarf_ranges(call, 0, &base, &start, &end) > 0 && start < inlined->code_start) || die_name_is_region(call))
        return false;
    if (die_follow(*call, DW_AT_abstract_origin).addr != die_follow(*container, DW_AT_abstract_origin).addr)
        return true;
    const CodeLocation *function = source_functions_identify(inlined->functions, *call, inlined->language);
    return function && !inlined_call_is_rejoined_part(function, function, call);
}

static void note_copy(InlinedFunctions *inlined, Dwarf_Die *call, Dwarf_Die *container)
{
    void *origin = die_follow(*call, DW_AT_abstract_origin).addr;
    if (g_hash_table_contains(inlined->seen, origin) || !is_true_copy(inlined, call, container))
        return;
    g_hash_table_add(inlined->seen, origin);
    g_autofree char *name = bare_name(call);
    GArray *copies = g_hash_table_lookup(inlined->by_bare_name, name);
    if (!copies)
        g_hash_table_insert(inlined->by_bare_name, g_steal_pointer(&name),
                            copies = g_array_new(FALSE, FALSE, sizeof(Copy)));
    g_array_append_vals(copies, &(Copy){*call, inlined->language}, 1);
}

static void search(InlinedFunctions *inlined, DieLayouts *layouts, Dwarf_Die unit)
{
    Dwarf_Die containers[DIE_DEPTH_LIMIT + 1]; /* By depth: the innermost function or call so far. */
    containers[0] = unit;
    DieWalk walk = die_walk_start(layouts, unit);
    while (die_walk_next(&walk, walk.depth < DIE_DEPTH_LIMIT)) {
        bool is_call = walk.tag == DW_TAG_inlined_subroutine;
        if (is_call)
            note_copy(inlined, &walk.die, &containers[walk.depth - 1]);
        containers[walk.depth] = is_call || walk.tag == DW_TAG_subprogram ? walk.die : containers[walk.depth - 1];
    }
}

InlinedFunctions *inlined_functions_read(Dwarf *dwarf, uint64_t code_start, SplitUnits *split_units,
                                         DieLayouts *layouts, SourceFunctions *functions, Damage *damage)
{
    InlinedFunctions *inlined = g_new(InlinedFunctions, 1);
    *inlined = (InlinedFunctions){
        .functions = functions,
        .by_bare_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
        .seen = g_hash_table_new(NULL, NULL),
        .code_start = code_start,
    };
    Dwarf_Die unit;
    for (Dwarf_CU *cu = NULL; debug_units_next(dwarf, &cu, &unit, damage);) {
        unit = split_units_join(split_units, unit);
        inlined->language = dwarf_srclang(&unit);
        search(inlined, layouts, unit);
    }
    return inlined;
}

void inlined_functions_destroy(InlinedFunctions *inlined)
{
    if (!inlined)
        return;
    g_hash_table_unref(inlined->by_bare_name);
    g_hash_table_unref(inlined->seen);
    g_free(inlined);
}

bool inlined_functions_have(InlinedFunctions *inlined, Dwarf_Die function, int language)
{
    g_autofree char *name = bare_name(&function);
    const GArray *copies = g_hash_table_lookup(inlined->by_bare_name, name);
    const CodeLocation *own = copies ? source_functions_identify(inlined->functions, function, language) : NULL;
    for (guint i = 0; own && i < copies->len; i++) {
        const Copy *copy = &g_array_index(copies, Copy, i);
        const CodeLocation *other = source_functions_identify(inlined->functions, copy->call, copy->language);
        if (other && g_str_equal(own->name, other->name) && g_strcmp0(own->signature, other->signature) == 0 &&
            g_strcmp0(own->function_file, other->function_file) == 0)
            return true;
    }
    return false;
}
