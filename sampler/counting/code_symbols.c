#include "sampler/counting/code_symbols.h"

#include "symbolizer/elf/debug_files.h"
#include "symbolizer/names/symbol_origin.h"

enum { VERSION_HIDDEN = 0x8000, MAX_VERSIONS = 1024 };

static Elf_Data *find_section(Elf *elf, unsigned type, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return elf_getdata(section, NULL);
    return NULL;
}

static void read_defined_versions(Elf *elf, const char *names[MAX_VERSIONS])
{
    GElf_Shdr header = {0};
    Elf_Data *data = find_section(elf, SHT_GNU_verdef, &header);
    GElf_Verdef version;
    GElf_Verdaux name;
    for (int i = 0, at = 0; i < MAX_VERSIONS && gelf_getverdef(data, at, &version); i++, at += version.vd_next) {
        if (version.vd_ndx > VER_NDX_GLOBAL && version.vd_ndx < MAX_VERSIONS &&
            gelf_getverdaux(data, at + version.vd_aux, &name))
            names[version.vd_ndx] = elf_strptr(elf, header.sh_link, name.vda_name);
        if (!version.vd_next)
            break;
    }
}

static void read_needed_versions(Elf *elf, const char *names[MAX_VERSIONS])
{
    GElf_Shdr header = {0};
    Elf_Data *data = find_section(elf, SHT_GNU_verneed, &header);
    GElf_Verneed file;
    GElf_Vernaux version;
    for (int i = 0, at = 0; i < MAX_VERSIONS && gelf_getverneed(data, at, &file); i++, at += file.vn_next) {
        for (int j = 0, next = at + file.vn_aux; j < file.vn_cnt && gelf_getvernaux(data, next, &version);
             j++, next += version.vna_next)
            if (version.vna_other < MAX_VERSIONS)
                names[version.vna_other] = elf_strptr(elf, header.sh_link, version.vna_name);
        if (!file.vn_next)
            break;
    }
}

bool code_symbols_visit(Elf *elf, unsigned type, CodeSymbolVisitor *visit, void *context)
{
    GElf_Shdr header, unused;
    Elf_Data *data = elf ? find_section(elf, type, &header) : NULL;
    if (!data)
        return false;
    const char *version_names[MAX_VERSIONS] = {0};
    Elf_Data *versions = type == SHT_DYNSYM ? find_section(elf, SHT_GNU_versym, &unused) : NULL;
    if (versions) {
        read_defined_versions(elf, version_names);
        read_needed_versions(elf, version_names);
    }
    GElf_Sym entry;
    for (int i = 1; gelf_getsym(data, i, &entry); i++) {
        int kind = GELF_ST_TYPE(entry.st_info);
        if (entry.st_shndx != SHN_UNDEF && kind != STT_FUNC && kind != STT_GNU_IFUNC)
            continue;
        GElf_Versym version = 0;
        gelf_getversym(versions, i, &version);
        unsigned number = version & ~VERSION_HIDDEN;
        CodeSymbol symbol = {.name = elf_strptr(elf, header.sh_link, entry.st_name),
                             .version = number < MAX_VERSIONS ? version_names[number] : NULL,
                             .address = entry.st_value,
                             .size = entry.st_size,
                             .is_dynamic = type == SHT_DYNSYM,
                             .is_import = entry.st_shndx == SHN_UNDEF,
                             .is_indirect = kind == STT_GNU_IFUNC,
                             .is_old_version = version & VERSION_HIDDEN};
        if (symbol.name)
            visit(context, &symbol);
    }
    return true;
}

void code_symbols_visit_all(const Binary *binary, CodeSymbolVisitor *visit, void *context)
{
    code_symbols_visit(binary->elf, SHT_DYNSYM, visit, context);
    if (!binary->elf || code_symbols_visit(binary->elf, SHT_SYMTAB, visit, context))
        return;
    g_autoptr(ObjectFile) file = object_file_from_fd(binary->fd, binary->path);
    g_autoptr(ObjectFile) debug_file = file ? debug_file_find_on_disk(file) : NULL;
    code_symbols_visit(debug_file ? debug_file->elf : NULL, SHT_SYMTAB, visit, context);
}

EntryKind code_symbol_entry_kind(const char *name)
{
    const char *suffixes = name + symbol_origin_length(name);
    if (symbol_is_gcc_region(name) || symbol_is_clang_region(name) || symbol_is_coroutine_body(name) ||
        g_str_has_suffix(name, ".resolver") || strstr(suffixes, ".cold") || strstr(suffixes, ".__part"))
        return ENTRY_OF_PIECE;
    return strstr(suffixes, ".part") ? ENTRY_OF_REST : ENTRY_OF_CALL;
}
