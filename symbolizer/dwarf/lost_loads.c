#include "symbolizer/dwarf/lost_loads.h"

#include "base/isa/data_flow.h"
#include "symbolizer/dwarf/debug_sections.h"

/* UINT64_MAX if the call has no code. */
static uint64_t first_address(Dwarf_Die *call)
{
    uint64_t first = UINT64_MAX;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t offset = 0; (offset = dwarf_ranges(call, offset, &base, &start, &end)) > 0;)
        first = start < end ? MIN(first, start) : first;
    return first;
}

/* Whether the type of a parameter, or of a function's result, is a number. */
static bool is_number(Dwarf_Die *die)
{
    Dwarf_Die type;
    return die_reference(die, DW_AT_type, &type) && dwarf_peel_type(&type, &type) == 0 &&
           (dwarf_tag(&type) == DW_TAG_base_type || dwarf_tag(&type) == DW_TAG_enumeration_type);
}

typedef struct {
    unsigned numbers, others;
} Parameters;

static Parameters parameters_of(Dwarf_Die call, Damage *damage)
{
    Parameters found = {0};
    Dwarf_Die function = die_follow(call, DW_AT_abstract_origin), child;
    for (bool more = die_first_child(&function, &child, damage); more; more = die_next_sibling(&child, damage))
        if (dwarf_tag(&child) == DW_TAG_formal_parameter)
            ++*(is_number(&child) ? &found.numbers : &found.others);
    return found;
}

/* The registers that the instruction reads, a bit for each, if it loads through a pointer and does nothing else that
 * could be slow; or else 0. */
static uint64_t registers_of_load(const ObjectFile *binary, uint64_t address)
{
    uint8_t code[MAX_INSTRUCTION_BYTES];
    size_t size = object_file_read_code(binary, address, code, sizeof code);
    Machine machine = machine_from_elf(binary->header.e_machine);
    IsaInstruction instruction;
    IsaDataFlow data;
    bool is_load = isa_decode_data_flow(machine, code, size, WIDTH_128, &instruction, &data) && data.loads &&
                   !data.stores && !data.divides && !data.is_floating && !isa_access_is_fixed(machine, &data);
    return is_load ? data.reads : 0;
}

/* The registers from which the address of a parameter is made, if it is still in memory as its call begins; else 0. */
static uint64_t registers_of_parameter(Dwarf_Die *parameter)
{
    Dwarf_Attribute list;
    Dwarf_Addr base, start, end;
    Dwarf_Op *operations;
    size_t count;
    uint64_t registers = 0;
    if (!dwarf_attr(parameter, DW_AT_location, &list) || !debug_locations_reach(&list) ||
        dwarf_getlocations(&list, 0, &base, &start, &end, &operations, &count) <= 0)
        return 0;
    for (const Dwarf_Op *operation = operations; operation < operations + count; operation++) {
        if (operation->atom == DW_OP_stack_value || operation->atom == DW_OP_piece)
            return 0;
        if (operation->atom >= DW_OP_breg0 && operation->atom <= DW_OP_breg31)
            registers |= 1ULL << (operation->atom - DW_OP_breg0);
    }
    return registers;
}

/* A function with several parameters may look one of them up in a table of its own before it fetches another. */
static bool fetches_parameter(Dwarf_Die *call, bool has_one, uint64_t of_load, Damage *damage)
{
    Dwarf_Die child;
    for (bool more = die_first_child(call, &child, damage); more; more = die_next_sibling(&child, damage)) {
        uint64_t registers = dwarf_tag(&child) == DW_TAG_formal_parameter ? registers_of_parameter(&child) : 0;
        if (registers && (has_one || !(registers & ~of_load)))
            return true;
    }
    return false;
}

/* A call in `caller` that begins at `entry` and has no code, though it makes a number from something else. */
static bool find_loser(DieLayouts *layouts, Dwarf_Die caller, Dwarf_Addr entry, Dwarf_Die *loser, Damage *damage)
{
    DieWalk walk = die_walk_start(layouts, caller);
    for (bool enters = true; die_walk_next(&walk, enters); enters = walk.tag == DW_TAG_lexical_block) {
        Dwarf_Addr own_entry;
        if (walk.tag == DW_TAG_inlined_subroutine && dwarf_entrypc(&walk.die, &own_entry) == 0 && own_entry == entry &&
            first_address(&walk.die) == UINT64_MAX && is_number(&walk.die) &&
            parameters_of(walk.die, damage).others > 0) {
            *loser = walk.die;
            return true;
        }
    }
    return false;
}

/* Only a function that is given nothing but numbers is suspected, since any other may well begin with its own load. */
LoadOwner lost_load_give_back(const ObjectFile *binary, DieLayouts *layouts, uint64_t address, GArray *dies,
                              Damage *damage)
{
    for (guint depth = 1; depth < dies->len; depth++) {
        Dwarf_Die *call = &g_array_index(dies, Dwarf_Die, depth);
        Dwarf_Addr entry;
        if (first_address(call) != address || dwarf_entrypc(call, &entry) != 0)
            continue;
        Parameters parameters = parameters_of(*call, damage);
        uint64_t of_load = parameters.numbers > 0 && parameters.others == 0 ? registers_of_load(binary, address) : 0;
        if (of_load && fetches_parameter(call, parameters.numbers == 1, of_load, damage)) {
            g_array_set_size(dies, depth + 1);
            return find_loser(layouts, call[-1], entry, call, damage) ? LOAD_OF_CALL : LOAD_OF_CALLER;
        }
    }
    return LOAD_IN_PLACE;
}
