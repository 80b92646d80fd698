#include "symbolizer/dwarf/skeleton_units.h"

#include <dwarf.h>

#include "base/byte_reader.h"

/* Consumes the attributes of one abbreviation. */
static bool names_split_file(ByteReader *bytes)
{
    bool found = false;
    for (;;) {
        uint64_t name = byte_reader_uleb128(bytes), form = byte_reader_uleb128(bytes);
        if (!name && !form)
            return found;
        if (form == DW_FORM_implicit_const)
            byte_reader_leb128(bytes, true);
        found |= name == DW_AT_GNU_dwo_name;
    }
}

void skeleton_units_hide_children(uint8_t *abbreviations, size_t size)
{
    for (ByteReader bytes = {.next = abbreviations, .left = size}; bytes.left;) {
        if (byte_reader_uleb128(&bytes) == 0) /* The end of a unit's table. */
            continue;
        uint64_t tag = byte_reader_uleb128(&bytes);
        size_t children_flag = size - bytes.left;
        byte_reader_take(&bytes, 1);
        if (names_split_file(&bytes) && tag == DW_TAG_compile_unit)
            abbreviations[children_flag] = DW_CHILDREN_no;
    }
}
