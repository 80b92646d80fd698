#include "symbolizer/dwarf/die.h"

#include "symbolizer/dwarf/debug_sections.h"

enum { REFERENCE_LIMIT = 16 };

static bool step_succeeded(int status, Damage *damage)
{
    if (status < 0)
        damage_note(damage, "its .debug_info is damaged");
    return status == 0;
}

bool die_first_child(Dwarf_Die *parent, Dwarf_Die *child, Damage *damage)
{
    return step_succeeded(dwarf_child(parent, child), damage);
}

bool die_next_sibling(Dwarf_Die *die, Damage *damage)
{
    const char *previous = die->addr;
    int status = dwarf_siblingof(die, die);
    return step_succeeded(status == 0 && (const char *)die->addr <= previous ? -1 : status, damage);
}

/* Lets libdw find the unit that `value` refers to. */
static bool target_reach(Dwarf_Attribute *value)
{
    Dwarf *dwarf = dwarf_cu_getdwarf(value->cu);
    if (value->form == DW_FORM_ref_sig8)
        return debug_units_reach(dwarf, UINT64_MAX);
    if (value->form != DW_FORM_ref_addr && value->form != DW_FORM_GNU_ref_alt)
        return true;
    Dwarf_Half version;
    uint8_t address_size, offset_size;
    if (!dwarf_cu_die(value->cu, &(Dwarf_Die){0}, &version, NULL, &address_size, &offset_size, NULL, NULL))
        return false;
    size_t size = version == 2 && value->form == DW_FORM_ref_addr ? address_size : offset_size;
    uint64_t offset = byte_reader_unsigned(&(ByteReader){.next = value->valp, .left = size}, size);
    return debug_units_reach(value->form == DW_FORM_ref_addr ? dwarf : dwarf_getalt(dwarf), offset);
}

static bool reference_follow(Dwarf_Attribute *value, Dwarf_Die *target)
{
    if (!value)
        return false;
    /* libdw 0.188 looks for the target of DW_FORM_ref_sup4 in the wrong file. GNU's form means the same. */
    if (value->form == DW_FORM_ref_sup4 || value->form == DW_FORM_ref_sup8)
        value->form = DW_FORM_GNU_ref_alt;
    Dwarf_Die found;
    if (!target_reach(value) || !dwarf_formref_die(value, &found) ||
        (found.cu != value->cu && !debug_unit_load(&found)))
        return false;
    *target = found;
    return true;
}

Dwarf_Attribute *die_attribute(Dwarf_Die *die, unsigned attribute, Dwarf_Attribute *value)
{
    Dwarf_Die holder = *die;
    for (int i = 0; i < REFERENCE_LIMIT; i++) {
        if (dwarf_attr(&holder, attribute, value))
            return value;
        if (!dwarf_attr(&holder, DW_AT_abstract_origin, value) && !dwarf_attr(&holder, DW_AT_specification, value))
            return dwarf_tag(&holder) == DW_TAG_compile_unit ? dwarf_attr_integrate(&holder, attribute, value) : NULL;
        if (!reference_follow(value, &holder))
            break;
    }
    return NULL;
}

bool die_has(Dwarf_Die *die, unsigned attribute)
{
    return die_attribute(die, attribute, &(Dwarf_Attribute){0}) != NULL;
}

const char *die_string(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute value;
    const char *string = dwarf_formstring(die_attribute(die, attribute, &value));
    return string && string[0] ? string : NULL;
}

Dwarf_Word die_number(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute value;
    Dwarf_Word number;
    return dwarf_formudata(die_attribute(die, attribute, &value), &number) == 0 ? number : 0;
}

bool die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target)
{
    Dwarf_Attribute value;
    return reference_follow(die_attribute(die, attribute, &value), target);
}

Dwarf_Die die_follow(Dwarf_Die die, unsigned attribute)
{
    Dwarf_Attribute value;
    Dwarf_Die next;
    for (int i = 0; i < REFERENCE_LIMIT && reference_follow(dwarf_attr(&die, attribute, &value), &next); i++)
        die = next;
    return die;
}

bool language_is_fortran(int language)
{
    enum { FORTRAN_18 = 0x2d };
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 || language == DW_LANG_Fortran95 ||
           language == DW_LANG_Fortran03 || language == DW_LANG_Fortran08 || language == FORTRAN_18;
}
