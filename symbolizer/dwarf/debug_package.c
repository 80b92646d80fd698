#include "symbolizer/dwarf/debug_package.h"

#include "base/byte_reader.h"
#include "symbolizer/dwarf/debug_sections.h"
#include "symbolizer/elf/section_table.h"

enum {
    COLUMN_INFO = 1,
    COLUMN_ABBREV = 3,
    COLUMN_LINE = 4,
    COLUMN_LOCATION_LISTS = 5,
    COLUMN_STRING_OFFSETS = 6,
    COLUMN_RANGE_LISTS = 8
};
enum { STRING_OFFSETS_HEADER_BYTES = 8, UNIT_SIZE_LIMIT = 1 << 30 };

/* One unit's row of the index: three lists of 4-byte numbers, with one for each section that it has a part of. */
typedef struct {
    unsigned version; /* 2 is the extension to DWARF 4. */
    ByteReader kinds, offsets, sizes;
} Row;

static ByteReader section_bytes(ObjectFile *package, const char *name)
{
    const Elf_Data *data = debug_section_read(package, name);
    return data ? (ByteReader){.next = data->d_buf, .left = data->d_size} : (ByteReader){.failed = true};
}

static bool row_find(ByteReader index, uint64_t id, Row *row)
{
    row->version = byte_reader_unsigned(&index, 4);
    uint64_t row_bytes = 4 * byte_reader_unsigned(&index, 4), row_count = byte_reader_unsigned(&index, 4);
    uint64_t slot_count = byte_reader_unsigned(&index, 4), number = 0;
    ByteReader ids = byte_reader_take(&index, 8 * slot_count), numbers = byte_reader_take(&index, 4 * slot_count);
    while (ids.left && !number) {
        uint64_t candidate = byte_reader_unsigned(&numbers, 4);
        number = byte_reader_unsigned(&ids, 8) == id ? candidate : 0;
    }
    row->kinds = byte_reader_take(&index, row_bytes);
    if (!number || number > row_count || index.failed || (row->version != 2 && row->version != 5))
        return false;
    row->offsets = byte_reader_from(index, (number - 1) * row_bytes);
    row->sizes = byte_reader_from(row->offsets, row_count * row_bytes);
    return row->sizes.left >= row_bytes;
}

/* Empty, but not failed, if the unit has no part of that section. */
static ByteReader part_find(ObjectFile *package, Row row, unsigned kind, const char *name)
{
    while (row.kinds.left) {
        uint64_t offset = byte_reader_unsigned(&row.offsets, 4), size = byte_reader_unsigned(&row.sizes, 4);
        if (byte_reader_unsigned(&row.kinds, 4) == kind && size) {
            ByteReader rest = byte_reader_from(section_bytes(package, name), offset);
            return byte_reader_take(&rest, size);
        }
    }
    return (ByteReader){0};
}

static bool section_add(GByteArray *image, GArray *sections, const char *name, ByteReader bytes)
{
    if (bytes.failed || image->len + bytes.left > UNIT_SIZE_LIMIT)
        return false;
    NamedSection section = {name, {.sh_type = SHT_PROGBITS, .sh_offset = image->len, .sh_size = bytes.left}};
    if (bytes.left) {
        g_array_append_val(sections, section);
        g_byte_array_append(image, bytes.next, bytes.left);
    }
    return true;
}

/* All units share one string section, which is too large to copy for each. */
static bool strings_add(GByteArray *image, GArray *sections, ObjectFile *package, Row row)
{
    ByteReader all = section_bytes(package, ".debug_str.dwo");
    ByteReader old_offsets = part_find(package, row, COLUMN_STRING_OFFSETS, ".debug_str_offsets.dwo");
    g_autoptr(GByteArray) offsets = g_byte_array_new();
    g_autoptr(GByteArray) strings = g_byte_array_new();
    ByteReader header = byte_reader_take(&old_offsets, row.version == 5 ? STRING_OFFSETS_HEADER_BYTES : 0);
    g_byte_array_append(offsets, header.next, header.left);
    while (old_offsets.left) {
        ByteReader rest = byte_reader_from(all, byte_reader_unsigned(&old_offsets, 4));
        const char *string = byte_reader_string(&rest);
        size_t size = strlen(string) + 1;
        if (rest.failed || strings->len + size > MIN(2 * all.left, UNIT_SIZE_LIMIT))
            return false;
        g_byte_array_append(offsets, (const guint8 *)&(uint32_t){GUINT32_TO_LE(strings->len)}, 4);
        g_byte_array_append(strings, (const guint8 *)string, size);
    }
    return !old_offsets.failed &&
           section_add(image, sections, ".debug_str.dwo", (ByteReader){.next = strings->data, .left = strings->len}) &&
           section_add(image, sections, ".debug_str_offsets.dwo",
                       (ByteReader){.next = offsets->data, .left = offsets->len});
}

GByteArray *debug_package_extract(ObjectFile *package, uint64_t id, Damage *damage)
{
    static const struct {
        unsigned kind, since_version;
        const char *name;
    } parts[] = {{COLUMN_INFO, 2, ".debug_info.dwo"},
                 {COLUMN_ABBREV, 2, ".debug_abbrev.dwo"},
                 {COLUMN_LINE, 2, ".debug_line.dwo"},
                 {COLUMN_LOCATION_LISTS, 5, ".debug_loclists.dwo"},
                 {COLUMN_RANGE_LISTS, 5, ".debug_rnglists.dwo"}};
    Row row;
    if (package->header.e_ident[EI_CLASS] != ELFCLASS64 ||
        !row_find(section_bytes(package, ".debug_cu_index"), id, &row))
        return NULL;
    g_autoptr(GByteArray) image = g_byte_array_new();
    g_autoptr(GArray) sections = g_array_new(FALSE, FALSE, sizeof(NamedSection));
    g_byte_array_append(image, (const guint8 *)&package->header, sizeof package->header);
    bool intact = strings_add(image, sections, package, row);
    for (size_t i = 0; intact && i < G_N_ELEMENTS(parts); i++)
        if (row.version >= parts[i].since_version)
            intact = section_add(image, sections, parts[i].name, part_find(package, row, parts[i].kind, parts[i].name));
    if (!intact) {
        damage_note(damage, "its debug package %s is damaged", package->path);
        return NULL;
    }
    section_table_append(image, sections);
    return g_steal_pointer(&image);
}
