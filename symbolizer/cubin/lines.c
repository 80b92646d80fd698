#include "symbolizer/cubin/lines.h"

#include "symbolizer/cubin/address_search.h"
#include "symbolizer/cubin/line_program.h"

typedef struct {
    uint64_t start, end;
    CubinLineHeader *header;
    ByteReader program; /* Positioned at this sequence. */
    bool has_trusted_names;
    GArray *rows; /* CubinLineRow; NULL until needed. */
} Sequence;

struct CubinLines {
    GHashTable *relocations;
    ByteReader names;
    GPtrArray *headers;
    GArray *sequences; /* In order of address. */
    bool is_damaged;
};

static void sequence_clear(gpointer sequence)
{
    g_clear_pointer(&((Sequence *)sequence)->rows, g_array_unref);
}

static void lines_index_table(CubinLines *lines, CubinLineHeader *header, bool has_trusted_names)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(CubinLineRow));
    for (ByteReader program = header->standard.program; program.left;) {
        Sequence sequence = {.header = header, .program = program, .has_trusted_names = has_trusted_names};
        g_array_set_size(rows, 0);
        if (!cubin_line_program_run(header, lines->relocations, &program, rows, &sequence.end)) {
            lines->is_damaged = true;
        } else if (rows->len > 0) {
            sequence.start = g_array_index(rows, CubinLineRow, 0).address;
            g_array_append_val(lines->sequences, sequence);
        }
    }
}

static void lines_index_section(CubinLines *lines, ByteReader section)
{
    /* nvlink joins the units' names, but for some GPUs leaves every offset at 0, which suits only the first unit. */
    bool follows_other_names = false;
    while (section.left) {
        CubinLineHeader *header = cubin_line_header_read(&section);
        if (!header) {
            lines->is_damaged = true;
            follows_other_names = true;
            continue;
        }
        g_ptr_array_add(lines->headers, header);
        lines_index_table(lines, header, header->names_offset != 0 || !follows_other_names);
        follows_other_names |= header->has_names_offset;
    }
    lines->is_damaged |= section.failed;
    g_array_sort(lines->sequences, address_compare);
}

CubinLines *cubin_lines_create(const CubinElf *file)
{
    CubinLines *lines = g_new0(CubinLines, 1);
    lines->headers = g_ptr_array_new_with_free_func((GDestroyNotify)cubin_line_header_destroy);
    lines->sequences = g_array_new(FALSE, FALSE, sizeof(Sequence));
    g_array_set_clear_func(lines->sequences, sequence_clear);

    size_t section = cubin_elf_find_section(file, ".debug_line");
    if (section != SHN_UNDEF) {
        lines->relocations = cubin_elf_resolve_relocations(file, section, &lines->is_damaged);
        lines->names = cubin_elf_read_section(file, cubin_elf_find_section(file, ".debug_str"));
        lines_index_section(lines, cubin_elf_read_section(file, section));
    }
    return lines;
}

void cubin_lines_destroy(CubinLines *lines)
{
    if (!lines)
        return;
    g_clear_pointer(&lines->relocations, g_hash_table_unref);
    g_array_unref(lines->sequences);
    g_ptr_array_unref(lines->headers);
    g_free(lines);
}

/* Of several rows at one address this is the last, the innermost. */
static const CubinLineRow *sequence_find_row(const CubinLines *lines, Sequence *sequence, uint64_t address)
{
    if (!sequence || address >= sequence->end)
        return NULL;
    if (!sequence->rows) {
        sequence->rows = g_array_new(FALSE, FALSE, sizeof(CubinLineRow));
        ByteReader program = sequence->program;
        cubin_line_program_run(sequence->header, lines->relocations, &program, sequence->rows, &sequence->end);
    }
    return address_search(sequence->rows, address);
}

/* A call precedes the code inlined at it. Insisting on that rules out cycles. */
static const CubinLineRow *row_find_call(CubinLines *lines, const Sequence *sequence, const CubinLineRow *row)
{
    const CubinLineRow *first = &g_array_index(sequence->rows, CubinLineRow, 0);
    if (row->call_row <= (size_t)(row - first))
        return &first[row->call_row - 1];
    lines->is_damaged = true;
    return NULL;
}

static const char *row_inlined_name(CubinLines *lines, const Sequence *sequence, const CubinLineRow *row)
{
    if (!sequence->has_trusted_names)
        return NULL;
    ByteReader names = byte_reader_from(lines->names, (uint64_t)sequence->header->names_offset + row->name_offset);
    const char *name = byte_reader_string(&names);
    lines->is_damaged |= names.failed;
    return *name ? name : NULL;
}

static CubinLocation row_locate(CubinLines *lines, const Sequence *sequence, const CubinLineRow *row)
{
    const char *file = cubin_line_header_path(sequence->header, row->file);
    lines->is_damaged |= !file;
    return (CubinLocation){.file = file, .line = file ? row->line : 0};
}

void cubin_lines_describe(CubinLines *lines, const CubinFunction *function, uint64_t address, GArray *chain)
{
    Sequence *sequence = address_search(lines->sequences, address);
    const CubinLineRow *row = sequence_find_row(lines, sequence, address);
    /* A compiler routine has no rows, and the last row of the code before it says nothing about it. */
    if (row && row->address < function->start)
        row = NULL;

    for (; row && row->call_row; row = row_find_call(lines, sequence, row)) {
        CubinLocation inlined = row_locate(lines, sequence, row);
        inlined.symbol = row_inlined_name(lines, sequence, row);
        g_array_append_val(chain, inlined);
    }
    CubinLocation holder = row ? row_locate(lines, sequence, row) : (CubinLocation){0};
    holder.symbol = function->symbol;
    g_array_append_val(chain, holder);
}

bool cubin_lines_are_damaged(const CubinLines *lines)
{
    return lines->is_damaged;
}
