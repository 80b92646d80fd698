#include "symbolizer/gmon/match.h"

#include "base/isa/instruction.h"

enum { CODE_END_ROUNDING = 4 };

typedef struct {
    Elf_Scn *section;
    uint64_t start, size;
} Code;

static GArray *list_code(const ObjectFile *program)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(Code));
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(program->elf, section));)
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_ALLOC) && (header.sh_flags & SHF_EXECINSTR))
            g_array_append_val(list, ((Code){section, header.sh_addr, header.sh_size}));
    return list;
}

static const Code *code_at(const GArray *list, uint64_t address)
{
    for (guint i = 0; i < list->len; i++)
        if (address - g_array_index(list, Code, i).start < g_array_index(list, Code, i).size)
            return &g_array_index(list, Code, i);
    return NULL;
}

/* The histogram ends at `etext`, which each linker puts at the end of some section. */
static bool has_section_ending_at(const ObjectFile *program, uint64_t address)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(program->elf, section));)
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_ALLOC) &&
            address - (header.sh_addr + header.sh_size) < CODE_END_ROUNDING)
            return true;
    return false;
}

/* A direct call, or one through memory or a register. A separate debug file has no bytes to go by. */
static bool may_follow_call(const Code *code, unsigned e_machine, uint64_t address)
{
    const Elf_Data *data = object_file_read_section(code->section);
    uint64_t at = address - code->start;
    /* A call in 32-bit x86 code has the same bytes as one in 64-bit code. */
    Machine machine = e_machine == EM_386 ? MACHINE_X86_64 : machine_from_elf(e_machine);
    IsaInstruction call;
    return !data || at >= data->d_size || machine == MACHINE_UNKNOWN ||
           isa_decode_last(machine, data->d_buf, at, FLOW_CALL, &call) ||
           isa_decode_last(machine, data->d_buf, at, FLOW_INDIRECT_CALL, &call);
}

/* NULL if the program is stripped. */
static GHashTable *symbol_addresses(const ObjectFile *program)
{
    Elf_Data *table = object_file_read_section(object_file_find_section(program, ".symtab", NULL));
    GHashTable *addresses = table ? g_hash_table_new(NULL, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; table && gelf_getsym(table, i, &symbol); i++)
        g_hash_table_add(addresses, GSIZE_TO_POINTER(symbol.st_value));
    return addresses;
}

/* An arc leads to where mcount returns or, in the gmon.sum that gprof writes, to a symbol. */
static bool arcs_fit(const GmonRecords *records, guint first_arc, const ObjectFile *program)
{
    g_autoptr(GArray) list = list_code(program);
    g_autoptr(GHashTable) symbols = NULL;
    for (guint i = first_arc; i < records->arcs->len; i++) {
        uint64_t to = g_array_index(records->arcs, GmonArc, i).to;
        const Code *code = code_at(list, to);
        if (!code && !records->code_end)
            return false;
        if (!code || may_follow_call(code, program->header.e_machine, to))
            continue;
        if (!symbols && !(symbols = symbol_addresses(program)))
            return true;
        if (!g_hash_table_contains(symbols, GSIZE_TO_POINTER(to)))
            return false;
    }
    return true;
}

bool gmon_check_program(const GmonRecords *records, guint first_arc, const ObjectFile *program, GError **error)
{
    bool fits = (!records->code_end || has_section_ending_at(program, records->code_end)) &&
                arcs_fit(records, first_arc, program);
    if (!fits)
        g_set_error(error, GMON_ERROR, 0, "it is from another program, or another build");
    return fits;
}

GArray *gmon_arcs_within(const GmonRecords *records, const ObjectFile *program)
{
    g_autoptr(GArray) list = list_code(program);
    GArray *arcs = g_array_new(FALSE, FALSE, sizeof(GmonArc));
    for (guint i = 0; i < records->arcs->len; i++)
        if (code_at(list, g_array_index(records->arcs, GmonArc, i).to))
            g_array_append_val(arcs, g_array_index(records->arcs, GmonArc, i));
    return arcs;
}
