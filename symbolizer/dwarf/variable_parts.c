#include "symbolizer/dwarf/variable_parts.h"

#include <inttypes.h>

#include "symbolizer/dwarf/debug_sections.h"

enum { MOST_DIMENSIONS = 16 };

static bool is_at(Dwarf_Attribute *location, uint64_t address)
{
    Dwarf_Op *operations;
    size_t count;
    Dwarf_Attribute indexed;
    Dwarf_Addr start;
    if (!dwarf_hasform(location, DW_FORM_exprloc) || dwarf_getlocation(location, &operations, &count) != 0 ||
        count != 1)
        return false;
    if (operations->atom == DW_OP_addr)
        return operations->number == address;
    return (operations->atom == DW_OP_addrx || operations->atom == DW_OP_GNU_addr_index) &&
           dwarf_getlocation_attr(location, operations, &indexed) == 0 && dwarf_formaddr(&indexed, &start) == 0 &&
           start == address;
}

static bool describes(Dwarf_Die *die, DataSymbol variable)
{
    Dwarf_Attribute location;
    if (dwarf_attr(die, DW_AT_location, &location))
        return is_at(&location, variable.start);
    const char *symbol = die_string(die, DW_AT_linkage_name);
    return die_has(die, DW_AT_external) && g_strcmp0(symbol ? symbol : die_string(die, DW_AT_name), variable.name) == 0;
}

/* Moves `die` to its type, past typedefs and qualifiers. */
static bool go_to_type(Dwarf_Die *die)
{
    Dwarf_Die type;
    return die_reference(die, DW_AT_type, &type) && debug_unit_load(&type) && dwarf_peel_type(&type, die) == 0;
}

/* These two move `type` and `offset` to the part that holds the offset, and append its name to `path`. */
static bool enter_array(Dwarf_Die *type, uint64_t *offset, GString *path, Damage *damage)
{
    uint64_t counts[MOST_DIMENSIONS];
    unsigned dimensions = 0;
    Dwarf_Die range;
    for (bool more = die_first_child(type, &range, damage); more && dimensions < MOST_DIMENSIONS;
         more = die_next_sibling(&range, damage))
        counts[dimensions++] =
            die_has(&range, DW_AT_count) ? die_number(&range, DW_AT_count) : die_number(&range, DW_AT_upper_bound) + 1;
    Dwarf_Word element_size;
    if (!go_to_type(type) || dwarf_aggregate_size(type, &element_size) != 0 || !element_size)
        return false;
    uint64_t index = *offset / element_size;
    *offset %= element_size;
    size_t start = path->len;
    /* The first dimension of a declaration may have no count. */
    while (dimensions-- > 0) {
        uint64_t count = dimensions && counts[dimensions] ? counts[dimensions] : UINT64_MAX;
        g_autofree char *subscript = g_strdup_printf("[%" PRIu64 "]", index % count);
        g_string_insert(path, (gssize)start, subscript);
        index /= count;
    }
    return true;
}

static bool enter_structure(Dwarf_Die *type, uint64_t *offset, GString *path, Damage *damage)
{
    Dwarf_Die member, best = {0};
    uint64_t best_start = 0;
    /* An empty base or member starts where the next does, so the last wins. */
    for (bool more = die_first_child(type, &member, damage); more; more = die_next_sibling(&member, damage)) {
        uint64_t start = die_number(&member, DW_AT_data_member_location);
        if (die_has(&member, DW_AT_data_member_location) && start <= *offset && start >= best_start) {
            best = member;
            best_start = start;
        }
    }
    if (!best.addr)
        return false;
    const char *name = die_string(&best, DW_AT_name);
    if (name && !(name[0] == '_' && (name[1] == '_' || g_ascii_isupper(name[1]))))
        g_string_append_printf(path, ".%s", name);
    *offset -= best_start;
    *type = best;
    return go_to_type(type);
}

static char *path_within(Dwarf_Die type, uint64_t offset, Damage *damage)
{
    GString *path = g_string_new(NULL);
    bool more = go_to_type(&type);
    for (int depth = 0; more && depth < DIE_DEPTH_LIMIT; depth++) {
        int tag = dwarf_tag(&type);
        if (tag == DW_TAG_array_type)
            more = enter_array(&type, &offset, path, damage);
        else
            more = (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) &&
                   enter_structure(&type, &offset, path, damage);
    }
    return g_string_free(path, FALSE);
}

char *variable_part(DieLayouts *layouts, Dwarf_Die unit, DataSymbol variable, uint64_t address, Damage *damage)
{
    for (DieWalk walk = die_walk_start(layouts, unit); die_walk_next(&walk, true);)
        if (walk.tag == DW_TAG_variable && describes(&walk.die, variable))
            return path_within(walk.die, address - variable.start, damage);
    return NULL;
}
