#include "gpu/opencl/pocl_code.h"

#include <gelf.h>

#include "gpu/opencl/twin_code.h"

typedef struct {
    uint64_t start, end;
    PoclFunction function;
} Extent;

struct PoclCode {
    GArray *extents;
    TwinCode *twins;
};

char *pocl_code_kernel_name(const char *path)
{
    g_autofree char *variant = g_path_get_dirname(path), *folder = g_path_get_dirname(variant);
    g_autofree char *name = g_path_get_basename(folder);
    g_autofree char *pattern = g_strdup_printf("*/?*-?*-?*/%s.so", name);
    return g_pattern_match_simple(pattern, path + strlen(folder)) && g_ascii_isdigit(*basename(variant))
               ? g_steal_pointer(&name)
               : NULL;
}

static bool has_lines(Elf *elf)
{
    size_t names = 0;
    GElf_Shdr header;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && g_strcmp0(elf_strptr(elf, names, header.sh_name), ".debug_line") == 0)
            return true;
    return false;
}

static PoclFunction function_in_library(const char *name)
{
    if (g_str_equal(name, "pocl_exec_command"))
        return POCL_RUNS_COMMAND;
    return g_str_has_prefix(name, "pocl_update_event_") ? POCL_ENDS_COMMAND : POCL_OTHER;
}

static PoclFunction function_in_kernel(const char *name)
{
    return g_regex_match_simple("^(_Z[0-9]+)?(_cl_|__pocl_|Sleef_)", name, G_REGEX_RAW, 0) ? POCL_BUILT_IN : POCL_OTHER;
}

PoclCode *pocl_code_create(const Binary *binary, const char *kernel)
{
    PoclCode *code = g_new(PoclCode, 1);
    *code = (PoclCode){.extents = g_array_new(FALSE, FALSE, sizeof(Extent))};
    Elf *elf = binary ? binary->elf : NULL;
    if (!elf || (kernel && !has_lines(elf)))
        return code;
    g_autofree char *original_name = g_strconcat("_pocl_kernel_", kernel, NULL);
    g_autofree char *copy_name = g_strconcat(original_name, "_workgroup", NULL);
    FunctionCode original = {0}, copy = {0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Sym symbol;
        bool wanted = gelf_getshdr(section, &header) && header.sh_type == (kernel ? SHT_SYMTAB : SHT_DYNSYM);
        Elf_Data *data = wanted ? elf_getdata(section, NULL) : NULL;
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (!name)
                continue;
            Extent extent = {symbol.st_value, symbol.st_value + symbol.st_size,
                             kernel ? function_in_kernel(name) : function_in_library(name)};
            if (extent.function != POCL_OTHER)
                g_array_append_val(code->extents, extent);
            else if (g_str_equal(name, original_name) || g_str_equal(name, copy_name))
                *(g_str_equal(name, copy_name) ? &copy : &original) = (FunctionCode){
                    binary_code(binary, symbol.st_value, symbol.st_size), symbol.st_value, symbol.st_size};
        }
    }
    GElf_Ehdr file_header;
    if (copy.bytes && original.bytes && gelf_getehdr(elf, &file_header))
        code->twins = twin_code_create(machine_from_elf(file_header.e_machine), copy, original);
    return code;
}

void pocl_code_destroy(PoclCode *code)
{
    if (!code)
        return;
    g_array_unref(code->extents);
    twin_code_destroy(code->twins);
    g_free(code);
}

PoclFunction pocl_code_function(const PoclCode *code, uint64_t address)
{
    for (guint i = 0; i < code->extents->len; i++) {
        const Extent *extent = &g_array_index(code->extents, Extent, i);
        if (address >= extent->start && address < extent->end)
            return extent->function;
    }
    return POCL_OTHER;
}

uint64_t pocl_code_address_with_line(const PoclCode *code, uint64_t address)
{
    return code->twins ? twin_code_original(code->twins, address) : address;
}
