#include "symbolizer/dwarf/die_walk.h"

#include "symbolizer/dwarf/debug_sections.h"
#include "symbolizer/dwarf/line_program.h"

/* Compilers number their abbreviations from 1. */
enum { CODE_LIMIT = 1 << 16, ATTRIBUTE_LIMIT = 256 };

/* Attributes whose sizes are fixed, and then perhaps one that has to be read. */
typedef struct {
    uint32_t fixed_bytes;
    uint16_t form; /* 0 ends the entry. */
    bool is_sibling;
} Part;

typedef struct {
    int tag;
    bool has_code, has_children;
    Part parts[];
} Layout;

typedef struct UnitLayouts {
    Dwarf_CU *cu;
    Damage *damage;
    const uint8_t *start, *end;
    Dwarf_Half version;
    uint8_t address_size, offset_size;
    GPtrArray *by_code;
} UnitLayouts;

struct DieLayouts {
    GHashTable *by_unit;
    Damage *damage;
};

static void unit_destroy(gpointer unit)
{
    g_ptr_array_unref(((UnitLayouts *)unit)->by_code);
    g_free(unit);
}

DieLayouts *die_layouts_create(Damage *damage)
{
    DieLayouts *layouts = g_new(DieLayouts, 1);
    *layouts = (DieLayouts){g_hash_table_new_full(NULL, NULL, NULL, unit_destroy), damage};
    return layouts;
}

void die_layouts_destroy(DieLayouts *layouts)
{
    if (!layouts)
        return;
    g_hash_table_unref(layouts->by_unit);
    g_free(layouts);
}

/* A unit that cannot be read whole is taken to be empty. */
static UnitLayouts *unit_create(Dwarf_Die *die, Damage *damage)
{
    UnitLayouts *unit = g_new(UnitLayouts, 1);
    const uint8_t *start = (const uint8_t *)die->addr - dwarf_cuoffset(die);
    *unit = (UnitLayouts){die->cu, damage, start, start, .by_code = g_ptr_array_new_with_free_func(g_free)};
    ByteReader header = {.next = start, .left = dwarf_cuoffset(die)};
    uint64_t length = initial_length_read(&header, &(size_t){0});
    Dwarf_Die last;
    if (debug_unit_load(die) &&
        dwarf_cu_die(die->cu, &last, &unit->version, NULL, &unit->address_size, &unit->offset_size, NULL, NULL) &&
        dwarf_die_addr_die(dwarf_cu_getdwarf(die->cu), (void *)((uintptr_t)header.next + length - 1), &last) &&
        last.cu == die->cu)
        unit->end = header.next + length;
    return unit;
}

/* The size of a value of that form; -1 if it varies or is not known. */
static int form_size(const UnitLayouts *unit, unsigned form)
{
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_data1:
    case DW_FORM_ref1:
    case DW_FORM_flag:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
        return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
        return 2;
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
        return 3;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
        return 4;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sup8:
    case DW_FORM_ref_sig8:
        return 8;
    case DW_FORM_data16:
        return 16;
    case DW_FORM_addr:
        return unit->address_size;
    case DW_FORM_ref_addr:
        return unit->version == 2 ? unit->address_size : unit->offset_size;
    case DW_FORM_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_line_strp:
    case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
        return unit->offset_size;
    default:
        return -1;
    }
}

/* Skips an attribute's value, and returns it if the form can refer to a sibling. */
static uint64_t form_skip(const UnitLayouts *unit, ByteReader *bytes, uint64_t form)
{
    while (form == DW_FORM_indirect)
        form = byte_reader_uleb128(bytes);
    switch (form) {
    case DW_FORM_ref4:
        return byte_reader_unsigned(bytes, 4);
    case DW_FORM_ref2:
        return byte_reader_unsigned(bytes, 2);
    case DW_FORM_ref_udata:
    case DW_FORM_udata:
    case DW_FORM_sdata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_str_index:
    case DW_FORM_GNU_addr_index:
        return byte_reader_uleb128(bytes);
    case DW_FORM_string:
        byte_reader_string(bytes);
        return 0;
    case DW_FORM_exprloc:
    case DW_FORM_block:
        byte_reader_take(bytes, byte_reader_uleb128(bytes));
        return 0;
    case DW_FORM_block1:
    case DW_FORM_block2:
    case DW_FORM_block4:
        byte_reader_take(bytes, byte_reader_unsigned(bytes, form == DW_FORM_block1   ? 1
                                                            : form == DW_FORM_block2 ? 2
                                                                                     : 4));
        return 0;
    default:
        byte_reader_take(bytes, (uint64_t)form_size(unit, form));
        return 0;
    }
}

static Layout *layout_read(const UnitLayouts *unit, Dwarf_Die die)
{
    int tag = dwarf_tag(&die);
    size_t count = 0;
    if (tag == DW_TAG_invalid)
        return NULL;
    Part parts[ATTRIBUTE_LIMIT + 1], part = {0};
    bool has_code = false;
    unsigned name, form;
    for (size_t i = 0; dwarf_getabbrevattr(die.abbrev, i, &name, &form, NULL) == 0; i++) {
        if (i == ATTRIBUTE_LIMIT || !form || form > UINT16_MAX)
            return NULL;
        has_code |= name == DW_AT_low_pc || name == DW_AT_ranges;
        part.is_sibling =
            name == DW_AT_sibling && (form == DW_FORM_ref4 || form == DW_FORM_ref2 || form == DW_FORM_ref_udata);
        if (form_size(unit, form) >= 0 && !part.is_sibling) {
            part.fixed_bytes += form_size(unit, form);
        } else {
            part.form = form;
            parts[count++] = part;
            part = (Part){0};
        }
    }
    parts[count++] = part;
    Layout *layout = g_malloc(sizeof(Layout) + count * sizeof(Part));
    *layout = (Layout){tag, has_code, dwarf_abbrevhaschildren(die.abbrev) == 1};
    memcpy(layout->parts, parts, count * sizeof(Part));
    return layout;
}

static const Layout *layout_of(UnitLayouts *unit, uint64_t code, const uint8_t *entry)
{
    if (code >= unit->by_code->len) {
        if (code >= CODE_LIMIT)
            return NULL;
        g_ptr_array_set_size(unit->by_code, (int)code + 1);
    }
    void **known = &unit->by_code->pdata[code];
    if (!*known)
        *known = layout_read(unit, (Dwarf_Die){.addr = (void *)entry, .cu = unit->cu});
    return *known;
}

typedef enum { READ_ENTRY, READ_END_OF_CHILDREN, READ_FAILED } Reading;

static Reading entry_read(DieWalk *walk)
{
    UnitLayouts *unit = walk->unit;
    const uint8_t *entry = walk->next;
    /* Some compilers leave out the last terminators. */
    if (entry == unit->end)
        return READ_END_OF_CHILDREN;
    ByteReader bytes = {.next = entry, .left = entry < unit->end ? unit->end - entry : 0};
    uint64_t code = byte_reader_uleb128(&bytes), sibling = 0;
    const Layout *layout = code ? layout_of(unit, code, entry) : NULL;
    for (const Part *part = layout ? layout->parts : NULL; part; part++) {
        byte_reader_take(&bytes, part->fixed_bytes);
        if (!part->form)
            break;
        uint64_t value = form_skip(unit, &bytes, part->form);
        sibling = part->is_sibling ? value : sibling;
    }
    if (bytes.failed || (code && !layout) || sibling > (uint64_t)(unit->end - unit->start) ||
        (sibling && unit->start + sibling < bytes.next)) {
        damage_note(unit->damage, "its .debug_info is damaged");
        return READ_FAILED;
    }
    walk->next = bytes.next;
    if (!layout)
        return READ_END_OF_CHILDREN;
    walk->die.addr = (void *)entry;
    walk->tag = layout->tag;
    walk->has_code = layout->has_code;
    walk->has_children = layout->has_children;
    walk->sibling = sibling ? unit->start + sibling : NULL;
    return READ_ENTRY;
}

DieWalk die_walk_start(DieLayouts *layouts, Dwarf_Die root)
{
    UnitLayouts *unit = g_hash_table_lookup(layouts->by_unit, root.cu);
    if (!unit)
        g_hash_table_insert(layouts->by_unit, root.cu, unit = unit_create(&root, layouts->damage));
    DieWalk walk = {.die.cu = root.cu, .unit = unit, .next = root.addr};
    entry_read(&walk);
    return walk;
}

bool die_walk_next(DieWalk *walk, bool enters)
{
    int deepest = walk->depth + enters;
    for (;;) {
        if (walk->has_children && walk->depth >= deepest && walk->sibling)
            walk->next = walk->sibling;
        else if (walk->has_children)
            walk->depth++;
        Reading reading = READ_FAILED;
        while (walk->depth > 0 && (reading = entry_read(walk)) == READ_END_OF_CHILDREN)
            walk->depth--;
        if (reading != READ_ENTRY)
            return false;
        if (walk->depth <= deepest) {
            walk->die.abbrev = NULL;
            return true;
        }
    }
}
