#include "symbolizer/dwarf/split_units.h"

#include <sys/mman.h>
#include <unistd.h>

#include "symbolizer/dwarf/debug_package.h"
#include "symbolizer/dwarf/debug_sections.h"
#include "symbolizer/elf/debug_files.h"
#include "symbolizer/elf/section_table.h"

struct SplitUnits {
    const ObjectFile *binary;
    ObjectFile *file;
    Damage *damage;
    GPtrArray *packages; /* NULL until a skeleton needs them. */
    GHashTable *joined;  /* From a skeleton's Dwarf_CU to a Dwarf_Die, the result. */
};

SplitUnits *split_units_create(const ObjectFile *binary, ObjectFile *file, Damage *damage)
{
    SplitUnits *units = g_new(SplitUnits, 1);
    *units = (SplitUnits){.binary = binary, .file = file, .damage = damage};
    units->joined = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return units;
}

void split_units_destroy(SplitUnits *units)
{
    if (!units)
        return;
    g_clear_pointer(&units->packages, g_ptr_array_unref);
    g_hash_table_unref(units->joined);
    g_free(units);
}

/* Also loads its sections, none of which is read lazily in a .dwo file. */
static bool holds_unit(ObjectFile *file, uint64_t wanted_id)
{
    Damage ignored = {0};
    Dwarf *dwarf = debug_sections_open(file, &ignored);
    bool found = false;
    g_free(ignored.phrase);
    uint8_t type;
    uint64_t id;
    for (Dwarf_CU *cu = NULL; dwarf && !found && dwarf_get_units(dwarf, cu, &cu, NULL, &type, NULL, NULL) == 0;)
        found = type == DW_UT_split_compile && dwarf_cu_info(cu, NULL, NULL, NULL, NULL, &id, NULL, NULL) == 0 &&
                id == wanted_id;
    dwarf_end(dwarf);
    return found;
}

/* A copy, since libdw would map the file, which a rebuild may cut short, and cannot read zstd. */
static GByteArray *image_copy(ObjectFile *file)
{
    GByteArray *image = g_byte_array_append(g_byte_array_new(), (const guint8 *)&file->header, sizeof file->header);
    g_autoptr(GArray) sections = g_array_new(FALSE, FALSE, sizeof(NamedSection));
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        NamedSection copy;
        copy.name = object_file_section_name(file, section, &copy.header);
        bool is_wanted = g_str_has_suffix(copy.name, ".dwo") && copy.header.sh_type != SHT_NOBITS;
        const Elf_Data *data = is_wanted ? object_file_read_section(section) : NULL;
        if (!data || data->d_size > (size_t)G_MAXINT - image->len)
            continue;
        copy.header.sh_offset = image->len;
        g_array_append_val(sections, copy);
        g_byte_array_append(image, data->d_buf, data->d_size);
    }
    section_table_append(image, sections);
    return image;
}

static GByteArray *image_find(SplitUnits *units, Dwarf_Die *skeleton, const char *name, uint64_t id)
{
    if (!units->packages)
        units->packages = debug_file_find_packages(units->binary, units->file);
    for (guint i = 0; i < units->packages->len; i++) {
        GByteArray *image = debug_package_extract(units->packages->pdata[i], id, units->damage);
        if (image)
            return image;
    }
    g_autoptr(GPtrArray) files = debug_file_find_split(units->binary, die_string(skeleton, DW_AT_comp_dir), name);
    for (guint i = 0; i < files->len; i++)
        if (holds_unit(files->pdata[i], id))
            return image_copy(files->pdata[i]);
    return NULL;
}

/* libdw joins the halves only by opening the path in the skeleton, so for a moment that is the path of `image`.
 * From 0.191 it first tries a package beside the file, which it maps: see split_units_check. */
static Dwarf_Die image_link(SplitUnits *units, Dwarf_Die *skeleton, const char *name, const GByteArray *image)
{
    Dwarf_Die split = {0};
    const Elf_Data *strings = debug_section_read(units->file, ".debug_str");
    size_t offset = strings ? (uintptr_t)name - (uintptr_t)strings->d_buf : 0;
    bool is_writable = strings && offset < strings->d_size && strings->d_size - offset >= DWO_NAME_ROOM;
    int fd = is_writable ? memfd_create("dwo", MFD_CLOEXEC) : -1;
    char kept[DWO_NAME_ROOM];
    bool is_redirected = fd >= 0 && write(fd, image->data, image->len) == (ssize_t)image->len;
    if (is_redirected) {
        memcpy(kept, name, sizeof kept);
        g_snprintf((char *)name, sizeof kept, "/proc/self/fd/%d", fd);
    }
    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    if (is_redirected)
        memcpy((char *)name, kept, sizeof kept);
    if (fd >= 0)
        close(fd);
    return split;
}

static Dwarf_Die skeleton_join(SplitUnits *units, Dwarf_Die unit, uint64_t id)
{
    const char *name = die_string(&unit, DW_AT_dwo_name);
    if (!name)
        name = die_string(&unit, DW_AT_GNU_dwo_name);
    g_autoptr(GByteArray) image = name ? image_find(units, &unit, name, id) : NULL;
    Dwarf_Die split = image ? image_link(units, &unit, name, image) : (Dwarf_Die){0};
    if (split.addr)
        return split;
    damage_note(units->damage, "its split debug file %s is missing, unreadable or from another build",
                name ? name : "(unnamed)");
    return unit;
}

Dwarf_Die split_units_join(SplitUnits *units, Dwarf_Die unit)
{
    uint8_t type;
    uint64_t id;
    if (dwarf_cu_info(unit.cu, NULL, &type, NULL, NULL, &id, NULL, NULL) != 0 || type != DW_UT_skeleton)
        return unit;
    const Dwarf_Die *known = g_hash_table_lookup(units->joined, unit.cu);
    if (known)
        return *known;
    Dwarf_Die entries = skeleton_join(units, unit, id);
    g_hash_table_insert(units->joined, unit.cu, g_memdup2(&entries, sizeof entries));
    return entries;
}

void split_units_check(SplitUnits *units)
{
    for (guint i = 0; units->packages && i < units->packages->len; i++) {
        const ObjectFile *package = units->packages->pdata[i];
        if (object_file_was_rewritten(package))
            damage_note(units->damage, "%s was overwritten before all its names were read", package->path);
    }
}
