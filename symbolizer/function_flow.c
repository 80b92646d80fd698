#include "symbolizer/function_flow.h"

#include <fnmatch.h>

enum { MAX_FUNCTION_BYTES = 4 << 20 };
/* Functions that never return are short, or else rare. */
enum { MAX_FINAL_FUNCTION_BYTES = 1 << 10 };

static const char *const FINAL_IMPORTS[] = {"abort",
                                            "exit",
                                            "_exit",
                                            "_Exit",
                                            "quick_exit",
                                            "err",
                                            "errx",
                                            "verr",
                                            "verrx",
                                            "pthread_exit",
                                            "thrd_exit",
                                            "longjmp",
                                            "_longjmp",
                                            "siglongjmp",
                                            "__longjmp_chk",
                                            "__assert_fail",
                                            "__assert_perror_fail",
                                            "__stack_chk_fail",
                                            "__chk_fail",
                                            "__cxa_throw*",
                                            "__cxa_rethrow",
                                            "__cxa_bad_*",
                                            "__cxa_call_*",
                                            "_Unwind_Resume",
                                            "_ZSt9terminatev",
                                            "_ZSt??__throw_*",
                                            "_ZSt??__glibcxx_assert_fail*",
                                            "_ZSt17rethrow_exception*",
                                            "_gfortran_runtime_error*",
                                            "_gfortran_os_error*",
                                            "_gfortran_stop_*",
                                            "_gfortran_error_stop_*",
                                            "__ubsan_handle_*_abort"};

typedef struct {
    Binary *binary;
    GHashTable *final_callees; /* address -> whether it never returns */
} Reader;

static Machine machine_of(const Binary *binary)
{
    GElf_Ehdr header;
    return gelf_getehdr(binary->elf, &header) ? machine_from_elf(header.e_machine) : MACHINE_UNKNOWN;
}

/* Empty if `extent` is NULL or too long, or is not in the file. */
static CodePart part_of(const Binary *binary, const IndexedRange *extent)
{
    uint64_t size = extent ? extent->end - extent->start : 0;
    const uint8_t *bytes = size && size <= MAX_FUNCTION_BYTES ? binary_code(binary, extent->start, size) : NULL;
    return bytes ? (CodePart){extent->start, bytes, size} : (CodePart){0};
}

static bool part_has(CodePart part, uint64_t address)
{
    return address - part.address < part.size;
}

static const uint8_t *read_data(void *context, uint64_t address, size_t size)
{
    return binary_data(((const Reader *)context)->binary, address, size);
}

static bool has_no_way_out(Machine machine, CodePart function)
{
    IsaInstruction next = {0};
    for (size_t at = 0; at < function.size; at += next.length)
        if (!isa_decode(machine, function.bytes + at, function.size - at, &next) || next.flow == FLOW_RETURN ||
            next.flow == FLOW_INDIRECT_JUMP ||
            (isa_is_direct_jump(&next) && !part_has(function, isa_target(&next, function.address + at))))
            return false;
    /* Assembly may run on into the next function. */
    return next.flow != FLOW_NEXT || next.purpose == PURPOSE_PADDING;
}

static bool is_final(Binary *binary, uint64_t callee)
{
    const char *import = binary_import(binary, callee);
    for (size_t i = 0; import && i < G_N_ELEMENTS(FINAL_IMPORTS); i++)
        if (fnmatch(FINAL_IMPORTS[i], import, 0) == 0)
            return true;
    CodePart function = part_of(binary, binary_extent(binary, callee));
    return function.address == callee && function.size <= MAX_FINAL_FUNCTION_BYTES &&
           has_no_way_out(machine_of(binary), function);
}

static bool never_returns(void *context, uint64_t callee)
{
    const Reader *reader = context;
    gpointer answer;
    if (!g_hash_table_lookup_extended(reader->final_callees, NUMBER_KEY(callee), NULL, &answer)) {
        answer = GINT_TO_POINTER(is_final(reader->binary, callee));
        g_hash_table_insert(reader->final_callees, NUMBER_KEY(callee), answer);
    }
    return answer;
}

static FlowGraph *create(Binary *binary, const CodePart *parts, guint count, bool asks_of_calls)
{
    g_autoptr(GHashTable) final_callees = g_hash_table_new(number_key_hash, NULL);
    Reader reader = {binary, final_callees};
    IsaInstruction last;
    /* A call at the very end has nowhere to return to. */
    for (const CodePart *part = parts; asks_of_calls && part < parts + count; part++)
        if (isa_decode_last(machine_of(binary), part->bytes, part->size, FLOW_CALL, &last))
            g_hash_table_add(final_callees, NUMBER_KEY(part->address + part->size + last.distance));
    return flow_graph_create(
        &(FlowCode){machine_of(binary), parts, count, read_data, asks_of_calls ? never_returns : NULL, &reader});
}

FlowGraph *function_flow_of_extent(Binary *binary, const IndexedRange *extent)
{
    CodePart part = part_of(binary, extent);
    return create(binary, &part, 1, false);
}

/* Whether `from` has a jump to an address from `start` up to `end`. */
static bool jumps_to(Machine machine, CodePart from, uint64_t start, uint64_t end)
{
    IsaInstruction next;
    for (size_t at = 0; at < from.size && isa_decode(machine, from.bytes + at, from.size - at, &next);
         at += next.length)
        if (isa_is_direct_jump(&next) && isa_target(&next, from.address + at) - start < end - start)
            return true;
    return false;
}

/* The extent that `graph`, which is of `part`, jumps to, and that jumps back. Functions that end by calling each other
 * are not taken for parts, since their jumps all go to a start. */
static CodePart find_other_part(Binary *binary, const FlowGraph *graph, CodePart part)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < graph->instruction_count; i++) {
        const FlowInstruction *jump = &graph->instructions[i];
        uint64_t target = isa_target(&jump->decoded, jump->address);
        if (!isa_is_direct_jump(&jump->decoded) || part_has(part, target))
            continue;
        CodePart other = part_of(binary, binary_extent(binary, target));
        bool goes_to_start = target == other.address;
        if (other.size && g_hash_table_add(seen, (gpointer)other.bytes) &&
            jumps_to(machine_of(binary), other, part.address + goes_to_start, part.address + part.size))
            return other;
    }
    return (CodePart){0};
}

/* The start of a cold part is jumped to, unless it handles an exception. */
static bool is_cold(Machine machine, CodePart part, CodePart other)
{
    if (jumps_to(machine, part, other.address, other.address + 1))
        return false;
    return jumps_to(machine, other, part.address, part.address + 1) || part.size < other.size;
}

FlowGraph *function_flow_create(Binary *binary, uint64_t address)
{
    CodePart part = part_of(binary, binary_extent(binary, address));
    g_autoptr(FlowGraph) graph = create(binary, &part, 1, true);
    CodePart other = graph ? find_other_part(binary, graph, part) : (CodePart){0};
    if (!other.size)
        return g_steal_pointer(&graph);
    bool begins_in_other = is_cold(machine_of(binary), part, other);
    return create(binary, (CodePart[]){begins_in_other ? other : part, begins_in_other ? part : other}, 2, true);
}
