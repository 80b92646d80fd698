#include "symbolizer/elf/code_scopes.h"

#include "symbolizer/elf/range_index.h"

typedef struct {
    CodeUnit unit;
    RangeIndex *functions; /* NULL until the unit is hit. */
    bool searched_fully;
} Unit;

struct CodeScopes {
    uint64_t code_start;
    SplitUnits *split_units;
    Damage *damage;
    GArray *units;
    RangeIndex *unit_ranges; /* To positions in `units`. Every other index leads to positions in `dies`. */
    GArray *dies;
    GHashTable *calls; /* From an entry's address to the index of the calls inlined directly into it. */
};

typedef enum { SEARCH_OUTER_FUNCTIONS, SEARCH_ALL_FUNCTIONS, SEARCH_CALLS } SearchKind;

typedef struct {
    SearchKind kind;
    RangeIndex *found;
    const char *last_visited; /* Damaged sibling links could otherwise lead through one entry again and again. */
} Search;

/* Returns where the entry's discarded code ends, or 0. */
static uint64_t ranges_add(CodeScopes *scopes, RangeIndex *index, Dwarf_Die *die, size_t value)
{
    uint64_t discarded_end = 0;
    Dwarf_Addr base, start, end;
    ptrdiff_t offset = 0;
    while ((offset = dwarf_ranges(die, offset, &base, &start, &end)) > 0) {
        if (start >= scopes->code_start)
            range_index_add(index, start, end, value);
        else
            discarded_end = MAX(discarded_end, end);
    }
    if (offset < 0)
        damage_note(scopes->damage, "the address ranges in its .debug_info are damaged");
    return discarded_end;
}

CodeScopes *code_scopes_create(Dwarf *dwarf, uint64_t code_start, SplitUnits *split_units, Damage *damage)
{
    CodeScopes *scopes = g_new(CodeScopes, 1);
    *scopes = (CodeScopes){.code_start = code_start,
                           .split_units = split_units,
                           .damage = damage,
                           .units = g_array_new(FALSE, FALSE, sizeof(Unit)),
                           .unit_ranges = range_index_create(),
                           .dies = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die)),
                           .calls = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)range_index_destroy)};
    /* The units' own ranges, since clang writes no .debug_aranges. */
    Dwarf_CU *cu = NULL;
    Dwarf_Die die;
    int status;
    while ((status = dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &die, NULL)) == 0) {
        int tag = die.addr ? dwarf_tag(&die) : DW_TAG_invalid;
        if (tag == DW_TAG_compile_unit || tag == DW_TAG_skeleton_unit) {
            uint64_t discarded_end = ranges_add(scopes, scopes->unit_ranges, &die, scopes->units->len);
            Unit unit = {.unit = {.lines = die, .entries = die, .discarded_end = discarded_end}};
            g_array_append_val(scopes->units, unit);
        } else if (tag != DW_TAG_partial_unit && tag != DW_TAG_type_unit) {
            damage_note(damage, "its .debug_info is damaged");
        }
    }
    if (status < 0 || !cu)
        damage_note(damage, "its .debug_info is damaged");
    return scopes;
}

void code_scopes_destroy(CodeScopes *scopes)
{
    if (!scopes)
        return;
    for (guint i = 0; i < scopes->units->len; i++)
        range_index_destroy(g_array_index(scopes->units, Unit, i).functions);
    g_array_unref(scopes->units);
    range_index_destroy(scopes->unit_ranges);
    g_array_unref(scopes->dies);
    g_hash_table_unref(scopes->calls);
    g_free(scopes);
}

static bool search_enters(SearchKind kind, int tag)
{
    switch (tag) {
    case DW_TAG_namespace:
    case DW_TAG_module:
        return kind != SEARCH_CALLS;
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
        return true;
    case DW_TAG_subprogram:
    case DW_TAG_inlined_subroutine:
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        return kind == SEARCH_ALL_FUNCTIONS;
    default:
        return false;
    }
}

static void children_search(CodeScopes *scopes, Search *search, Dwarf_Die *parent, int depth)
{
    int wanted_tag = search->kind == SEARCH_CALLS ? DW_TAG_inlined_subroutine : DW_TAG_subprogram;
    Dwarf_Die child;
    for (bool more = die_first_child(parent, &child, scopes->damage); more;
         more = die_next_sibling(&child, scopes->damage)) {
        if ((const char *)child.addr <= search->last_visited) {
            damage_note(scopes->damage, "its .debug_info is damaged");
            return;
        }
        search->last_visited = child.addr;
        int tag = dwarf_tag(&child);
        if (tag == wanted_tag && (dwarf_hasattr(&child, DW_AT_low_pc) || dwarf_hasattr(&child, DW_AT_ranges))) {
            ranges_add(scopes, search->found, &child, scopes->dies->len);
            g_array_append_val(scopes->dies, child);
        }
        if (depth < DIE_DEPTH_LIMIT && search_enters(search->kind, tag))
            children_search(scopes, search, &child, depth + 1);
    }
}

static RangeIndex *index_build(CodeScopes *scopes, Dwarf_Die *root, SearchKind kind)
{
    Search search = {.kind = kind, .found = range_index_create(), .last_visited = root->addr};
    children_search(scopes, &search, root, 0);
    return search.found;
}

static const IndexedRange *function_find(CodeScopes *scopes, Unit *unit, uint64_t address)
{
    if (!unit->functions) {
        unit->unit.entries = split_units_join(scopes->split_units, unit->unit.lines);
        unit->functions = index_build(scopes, &unit->unit.entries, SEARCH_OUTER_FUNCTIONS);
    }
    const IndexedRange *function = range_index_find(unit->functions, address);
    if (function || unit->searched_fully)
        return function;
    /* Lambdas, parallel regions and contained procedures hide in the types and bodies that make up most of a unit. */
    unit->searched_fully = true;
    range_index_destroy(unit->functions);
    unit->functions = index_build(scopes, &unit->unit.entries, SEARCH_ALL_FUNCTIONS);
    return range_index_find(unit->functions, address);
}

static const IndexedRange *call_find(CodeScopes *scopes, Dwarf_Die *caller, uint64_t address)
{
    RangeIndex *calls = g_hash_table_lookup(scopes->calls, caller->addr);
    if (!calls) {
        calls = index_build(scopes, caller, SEARCH_CALLS);
        g_hash_table_insert(scopes->calls, caller->addr, calls);
    }
    return range_index_find(calls, address);
}

const CodeUnit *code_scopes_find(CodeScopes *scopes, uint64_t address, GArray *dies)
{
    const IndexedRange *range = range_index_find(scopes->unit_ranges, address);
    if (!range)
        return NULL;
    Unit *unit = &g_array_index(scopes->units, Unit, range->value);
    range = function_find(scopes, unit, address);
    for (int depth = 0; range && depth < DIE_DEPTH_LIMIT; depth++) {
        Dwarf_Die die = g_array_index(scopes->dies, Dwarf_Die, range->value);
        g_array_append_val(dies, die);
        range = call_find(scopes, &die, address);
    }
    return &unit->unit;
}
