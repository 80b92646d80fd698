#include "symbolizer/elf/debug_sections.h"

#include <string.h>
#include <zstd.h>

#include "symbolizer/elf/fault_guard.h"

enum { COMPRESSION_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which glibc 2.36 lacks. */

/* libdw reads and inflates every section that it knows. It would also open the dwz file without checking it. */
static bool section_is_unwanted(const char *name)
{
    static const char *const unwanted[] = {".debug_loc",      ".debug_loclists",   ".debug_macro",
                                           ".debug_macinfo",  ".debug_frame",      ".debug_aranges",
                                           ".debug_pubnames", ".gnu_debugaltlink", NULL};
    return g_strv_contains(unwanted, name);
}

/* libelf learnt zstd in 0.189, and only as an option. */
static bool section_inflate_zstd(ObjectFile *file, Elf_Scn *section, GElf_Shdr *header)
{
    GElf_Chdr compression;
    Elf_Data *data = object_file_read_section(section);
    size_t prefix_size = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
    if (!data || data->d_size < prefix_size || !gelf_getchdr(section, &compression) ||
        compression.ch_type != COMPRESSION_ZSTD)
        return false;
    const char *packed = (const char *)data->d_buf + prefix_size;
    size_t packed_size = data->d_size - prefix_size;
    /* A block of four bytes yields one full block at most, so a larger claim is false. */
    if (compression.ch_size / ZSTD_BLOCKSIZE_MAX > packed_size / 4)
        return false;
    g_autofree void *bytes = g_try_malloc(compression.ch_size);
    if (!bytes || ZSTD_decompress(bytes, compression.ch_size, packed, packed_size) != compression.ch_size)
        return false;

    data->d_buf = bytes;
    data->d_size = compression.ch_size;
    data->d_type = ELF_T_BYTE;
    g_ptr_array_add(file->buffers, g_steal_pointer(&bytes));
    header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    header->sh_size = compression.ch_size;
    return gelf_update_shdr(section, header);
}

static bool section_load(ObjectFile *file, Elf_Scn *section, GElf_Shdr *header, const char *name)
{
    if ((header->sh_flags & SHF_COMPRESSED) && elf_compress(section, 0, 0) < 0 &&
        !section_inflate_zstd(file, section, header))
        return false;
    const Elf_Data *data = object_file_read_section(section);
    if (!data)
        return false;
    /* libdw would let an unterminated last string run out of its section. */
    bool has_strings = g_str_has_suffix(name, "_str") || g_str_has_suffix(name, "_str.dwo");
    return !has_strings || ((const char *)data->d_buf)[data->d_size - 1] == '\0';
}

const Elf_Data *debug_section_read(ObjectFile *file, const char *name)
{
    GElf_Shdr header;
    Elf_Scn *section = object_file_find_section(file, name, &header);
    return section && section_load(file, section, &header, name) ? object_file_read_section(section) : NULL;
}

static void dwo_name_make_room(ObjectFile *file)
{
    Elf_Data *data = object_file_read_section(object_file_find_section(file, ".debug_str", NULL));
    size_t tail = data ? MIN(data->d_size, DWO_NAME_ROOM) : 0;
    if (!tail || !memmem((const char *)data->d_buf + data->d_size - tail, tail, ".dwo", strlen(".dwo")))
        return;
    data->d_buf = memcpy(g_malloc0(data->d_size + DWO_NAME_ROOM), data->d_buf, data->d_size);
    data->d_size += DWO_NAME_ROOM;
    g_ptr_array_add(file->buffers, data->d_buf);
}

Dwarf *debug_sections_open(ObjectFile *file, Damage *damage)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        const char *name = object_file_section_name(file, section, &header);
        if (header.sh_type == SHT_NOBITS || header.sh_size == 0)
            continue;
        if (!section_is_unwanted(name)) {
            if (!g_str_has_prefix(name, ".debug_") || section_load(file, section, &header, name))
                continue;
            damage_note(damage, "its %s is damaged", name);
        }
        header.sh_type = SHT_NOBITS;
        gelf_update_shdr(section, &header);
    }
    dwo_name_make_room(file);
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (dwarf)
        dwarf_new_oom_handler(dwarf, fault_guard_abandon); /* Or libdw would exit. */
    else
        damage_note(damage, "its debug information is damaged");
    return dwarf;
}
