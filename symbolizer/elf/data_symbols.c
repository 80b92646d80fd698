#include "symbolizer/elf/data_symbols.h"

bool elf_has_variable_at(Elf *elf, uint64_t address)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_memsz)
            return (segment.p_flags & (PF_W | PF_X)) == PF_W;
    return false;
}

static DataSymbol find_in(const ObjectFile *file, const char *section_name, uint64_t address)
{
    GElf_Shdr header;
    Elf_Scn *section = file ? object_file_find_section(file, section_name, &header) : NULL;
    Elf_Data *data = object_file_read_section(section);
    GElf_Sym entry;
    for (int i = 0; section && gelf_getsym(data, i, &entry); i++)
        if (GELF_ST_TYPE(entry.st_info) == STT_OBJECT && address - entry.st_value < entry.st_size)
            return (DataSymbol){elf_strptr(file->elf, header.sh_link, entry.st_name), entry.st_value, entry.st_size};
    return (DataSymbol){0};
}

DataSymbol data_symbol_find(const ObjectFile *binary, const ObjectFile *debug_file, uint64_t address)
{
    DataSymbol symbol = find_in(debug_file, ".symtab", address);
    if (!symbol.name)
        symbol = find_in(binary, ".symtab", address);
    return symbol.name ? symbol : find_in(binary, ".dynsym", address);
}
