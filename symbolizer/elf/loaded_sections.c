#include "symbolizer/elf/loaded_sections.h"

#include <dwarf.h>
#include <unistd.h>

#include "base/byte_reader.h"
#include "symbolizer/elf/section_table.h"

enum { FILE_SIZE_LIMIT = 1 << 30, SEGMENT_LIMIT = 256 };

typedef struct {
    ByteReader file;
    GElf_Phdr segments[SEGMENT_LIMIT];
    size_t segment_count;
    GArray *sections;
} Layout;

/* From `address` to the end of its segment; empty if it is in none. */
static ByteReader bytes_at(const Layout *layout, uint64_t address)
{
    for (size_t i = 0; address && i < layout->segment_count; i++) {
        const GElf_Phdr *segment = &layout->segments[i];
        if (segment->p_type != PT_LOAD || address - segment->p_vaddr >= segment->p_filesz)
            continue;
        ByteReader rest = byte_reader_from(layout->file, segment->p_offset);
        return byte_reader_from(byte_reader_take(&rest, segment->p_filesz), address - segment->p_vaddr);
    }
    return (ByteReader){0};
}

/* Takes the type, address, size, alignment and link from `header`. Returns the section's number, or 0. */
static guint section_add(Layout *layout, const char *name, Elf64_Shdr header)
{
    ByteReader bytes = bytes_at(layout, header.sh_addr);
    if (!header.sh_size || header.sh_size > bytes.left)
        return 0;
    header.sh_flags = SHF_ALLOC;
    header.sh_offset = bytes.next - layout->file.next;
    g_array_append_vals(layout->sections, &(NamedSection){name, header}, 1);
    return layout->sections->len;
}

static uint64_t dynamic_value(ByteReader entries, uint64_t wanted_tag)
{
    for (uint64_t tag; (tag = byte_reader_unsigned(&entries, 8)) != DT_NULL;) {
        uint64_t value = byte_reader_unsigned(&entries, 8);
        if (tag == wanted_tag)
            return value;
    }
    return 0;
}

/* The table's last symbol ends the chain of the last bucket in use. */
static uint64_t gnu_hash_symbol_count(ByteReader table)
{
    uint64_t bucket_count = byte_reader_unsigned(&table, 4), first_hashed = byte_reader_unsigned(&table, 4);
    uint64_t filter_words = byte_reader_unsigned(&table, 4), last = 0;
    byte_reader_take(&table, 4 + 8 * filter_words);
    for (ByteReader buckets = byte_reader_take(&table, 4 * bucket_count); buckets.left;) {
        uint64_t start = byte_reader_unsigned(&buckets, 4);
        last = MAX(last, start);
    }
    if (last < first_hashed)
        return first_hashed;
    byte_reader_take(&table, 4 * (last - first_hashed));
    while (table.left && !(byte_reader_unsigned(&table, 4) & 1))
        last++;
    return table.failed ? 0 : last + 1;
}

static void symbols_add(Layout *layout, ByteReader entries)
{
    ByteReader old_hash = byte_reader_from(bytes_at(layout, dynamic_value(entries, DT_HASH)), 4);
    uint64_t count = old_hash.left ? byte_reader_unsigned(&old_hash, 4)
                                   : gnu_hash_symbol_count(bytes_at(layout, dynamic_value(entries, DT_GNU_HASH)));
    guint names = section_add(layout, ".dynstr",
                              (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                           .sh_addr = dynamic_value(entries, DT_STRTAB),
                                           .sh_size = dynamic_value(entries, DT_STRSZ)});
    section_add(layout, ".dynsym",
                (Elf64_Shdr){.sh_type = SHT_DYNSYM,
                             .sh_addr = dynamic_value(entries, DT_SYMTAB),
                             .sh_size = names ? count * sizeof(Elf64_Sym) : 0,
                             .sh_link = names});
    section_add(layout, ".gnu.version",
                (Elf64_Shdr){.sh_type = SHT_GNU_versym,
                             .sh_addr = dynamic_value(entries, DT_VERSYM),
                             .sh_size = count * sizeof(Elf64_Versym)});
}

/* .eh_frame_hdr gives only the start of .eh_frame, which ends at a terminator or with its segment. */
static void unwind_rules_add(Layout *layout, uint64_t index_address)
{
    ByteReader index = bytes_at(layout, index_address);
    uint64_t version = byte_reader_unsigned(&index, 1), encoding = byte_reader_unsigned(&index, 1);
    byte_reader_take(&index, 2);
    uint64_t start = index_address + 4 + (uint64_t)(int64_t)(int32_t)byte_reader_unsigned(&index, 4);
    if (!index.failed && version == 1 && encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
        section_add(layout, ".eh_frame",
                    (Elf64_Shdr){.sh_type = SHT_PROGBITS, .sh_addr = start, .sh_size = bytes_at(layout, start).left});
}

GBytes *loaded_sections_restore(int fd, size_t file_size, Elf *elf)
{
    Layout layout = {0};
    while (layout.segment_count < SEGMENT_LIMIT &&
           gelf_getphdr(elf, (int)layout.segment_count, &layout.segments[layout.segment_count]))
        layout.segment_count++;
    const char *identity = elf_getident(elf, NULL);
    if (!layout.segment_count || file_size > FILE_SIZE_LIMIT || identity[EI_CLASS] != ELFCLASS64 ||
        identity[EI_DATA] != ELFDATA2LSB || file_size < sizeof(Elf64_Ehdr))
        return NULL;
    g_autoptr(GByteArray) image = g_byte_array_set_size(g_byte_array_new(), file_size);
    if (pread(fd, image->data, file_size, 0) != (ssize_t)file_size)
        return NULL;

    g_autoptr(GArray) sections = g_array_new(FALSE, FALSE, sizeof(NamedSection));
    layout.sections = sections;
    layout.file = (ByteReader){.next = image->data, .left = file_size};
    for (const GElf_Phdr *segment = layout.segments; segment < layout.segments + layout.segment_count; segment++) {
        if (segment->p_type == PT_DYNAMIC)
            symbols_add(&layout, bytes_at(&layout, segment->p_vaddr));
        else if (segment->p_type == PT_GNU_EH_FRAME)
            unwind_rules_add(&layout, segment->p_vaddr);
        else if (segment->p_type == PT_NOTE)
            section_add(&layout, ".note",
                        (Elf64_Shdr){.sh_type = SHT_NOTE,
                                     .sh_addr = segment->p_vaddr,
                                     .sh_size = segment->p_filesz,
                                     .sh_addralign = segment->p_align});
    }
    if (sections->len == 0)
        return NULL;
    section_table_append(image, sections);
    return g_byte_array_free_to_bytes(g_steal_pointer(&image));
}
