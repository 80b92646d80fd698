#include "base/isa/flow_graph.h"

#include "base/isa/previous_instruction.h"
#include "tests/base/isa/code.h"

enum { START = 0x1000, ABORT = 0x2000 };

static const uint8_t *read_part(void *context, uint64_t address, size_t size)
{
    const CodePart *file = context;
    uint64_t offset = address - file->address;
    return offset < file->size && size <= file->size - offset ? file->bytes + offset : NULL;
}

static bool is_abort(G_GNUC_UNUSED void *context, uint64_t callee)
{
    return callee == ABORT;
}

/* Each block's number and its successors', and then a "?" if the graph is incomplete. */
static char *describe(const FlowGraph *graph)
{
    GString *text = g_string_new("");
    for (guint i = 0; i < graph->block_count; i++) {
        g_string_append_printf(text, i ? " %u>" : "%u>", i);
        for (guint j = 0; j < graph->blocks[i].successor_count; j++)
            g_string_append_printf(text, "%u", flow_successor(graph, &graph->blocks[i], j));
    }
    return g_string_free(g_string_append(text, graph->is_incomplete ? " ?" : ""), FALSE);
}

static const struct {
    Machine machine;
    const char *text, *hex, *table_hex;
    const char *blocks;
    const char *previous; /* A digit for each instruction. */
} CASES[] = {
    {X86, "1: xor; 2: inc; jnz 2b; dec; jnz 1b; ret", "31c0ffc075fcffc975f6c3", "", "0>1 1>12 2>03 3>", "021234"},
    {X86, "jz 1f; inc; jmp 2f; nop; nop; 1: dec; 2: ret", "7406ffc0eb049090ffc8c3", "", "0>13 1>4 2> 3>4 4>",
     "0013306"},
    {X86, "1: dec; js 2f; jz 3f; ret; 2: call abort; nop; 3: jmp 1b", "ffc878037407c3e8f40f000090ebf1", "",
     "0>13 1>25 2> 3> 4> 5>0", "0012152"},
    {X86, "lea table; 1: cmp $2; ja 4f; movslq; add; jmp *%rax; 2: inc; 3: jmp 1b; 4: ret; table: 2b, 3b, 2b; 4b",
     "488d1d1300000083ff02770d486304bb4801d8ffe0ffc7ebeec3", "fbfffffffdfffffffbffffffffffffff",
     "0>1 1>25 2>34 3>4 4>1 5>", "071234572"},
    {X86, "1: jmp *table(,%rdi,8); 2: inc; 3: jmp 1b; 4: ret; table: 2b, 3b, 4b", "ff24fd0c100000ffc7ebf5c3",
     "071000000000000009100000000000000b100000000000000000000000000000", "0>123 1>2 2>0 3>", "0020"},
    {X86, "1: jmp *(%rbx); inc; jmp 1b; ret", "ff23ffc7ebfac3", "", "0>12 1>0 2> ?", "0113"},
    {X86, "jz 1f; jmp *(%rbx); 1: ret", "7402ff23c3", "", "0>12 1> 2>", "000"},
    {X86, "xor; 1: mov; call *%rbx; cmp %rax, (%rcx); jne 1b; rep movsb; ret", "31c0488b00ffd348390175f6f3a4c3", "",
     "0>1 1>12 2>", "0312355"},
    {X86, "inc; (bad); ret", "ffc006c3", "", "0> 1> ?", "002"},
    {A64, "1: mov; 2: subs; b.ne 2b; cbnz 1b; ret", "000080d2000400f1e1ffff54a1ffffb5c0035fd6", "", "0>1 1>12 2>03 3>",
     "02123"},
    {A64, "1: cmp 2; b.ls 5f; 4: ret; 5: adrp; add; ldrb; adr; add sxtb; br; 2: add; 3: b 1b; table: 2b, 3b, 4b; 5b-4",
     "1f08007149000054c0035fd60100009021b0009121486038620000104188218b20001fd600040011f6ffff17", "0001f9f8",
     "0>12 1> 2>134 3>4 4>0", "0021345678a"},
    {A64, "1: adr table; adr; ldrh; add lsl; br; 2: b 1b; 3: ret; table: 3b, 2b",
     "e90000108a0000102b7968784a090b8b40011fd6fbffff17c0035fd6", "0100000063000000", "0>12 1>0 2>", "0012344"},
    {A64, "mov; 1: ldr; cbnz 1b; cpyp; ret", "000080d2000040f9e0ffffb54004011dc0035fd6", "", "0>1 1>12 2>", "02133"},
};

Test(flow_graph, has_the_right_edges_and_previous_instructions)
{
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *hex = g_strconcat(CASES[i].hex, CASES[i].table_hex, NULL);
        Code code = code_from_hex(hex);
        CodePart file = {START, code.bytes, code.size}, part = {START, code.bytes, strlen(CASES[i].hex) / 2};
        g_autoptr(FlowGraph) graph =
            flow_graph_create(&(FlowCode){CASES[i].machine, &part, 1, read_part, is_abort, &file});
        g_autofree char *blocks = describe(graph);
        cr_expect_str_eq(blocks, CASES[i].blocks, "%s: %s", CASES[i].text, blocks);

        g_autofree guint *previous = previous_instructions(graph);
        g_autoptr(GString) digits = g_string_new("");
        for (guint j = 0; j < graph->instruction_count; j++)
            g_string_append_printf(digits, "%x", previous[j]);
        cr_expect_str_eq(digits->str, CASES[i].previous, "%s: %s", CASES[i].text, digits->str);
    }
}

Test(flow_graph, joins_a_cold_part_that_comes_first_and_never_falls_from_one_part_to_another)
{
    Code cold = code_from_hex("eb0effc0"), hot = code_from_hex("75eec3"); /* jmp hot; inc, and jnz cold; ret */
    CodePart parts[] = {{START + 16, hot.bytes, hot.size}, {START, cold.bytes, cold.size}};
    g_autoptr(FlowGraph) graph = flow_graph_create(&(FlowCode){X86, parts, .part_count = 2});
    g_autofree char *blocks = describe(graph);
    cr_expect_str_eq(blocks, "0>2 1> 2>03 3>");
    cr_expect_eq(graph->entry, 2);
    cr_expect_eq(flow_graph_find(graph, START + 3), 1);
    cr_expect_eq(flow_graph_find(graph, START + 4), FLOW_NONE);

    parts[0].address = START + 2;
    cr_expect_null(flow_graph_create(&(FlowCode){X86, parts, .part_count = 2}));
}

/* Every instruction jumps through one table that leads to them all, which would be 10^10 edges. */
Test(flow_graph, stays_small_for_100000_jumps_through_a_long_table, .timeout = 60)
{
    enum { JUMPS = 100000, JUMP_BYTES = 7, TABLE = START + JUMPS * JUMP_BYTES };
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (guint i = 0; i < JUMPS; i++) {
        g_byte_array_append(bytes, (const uint8_t *)"\xff\x24\xfd", 3); /* jmp *TABLE(,%rdi,8) */
        g_byte_array_append(bytes, (const uint8_t *)&(uint32_t){TABLE}, sizeof(uint32_t));
    }
    for (uint64_t target = START; target < TABLE; target += JUMP_BYTES)
        g_byte_array_append(bytes, (const uint8_t *)&target, sizeof target);
    CodePart file = {START, bytes->data, bytes->len}, part = {START, bytes->data, TABLE - START};
    g_autoptr(FlowGraph) graph = flow_graph_create(&(FlowCode){X86, &part, 1, read_part, NULL, &file});
    cr_expect_eq(graph->block_count, JUMPS);
    cr_expect_lt(graph->edges->len, 40 * JUMPS);
    cr_expect(graph->is_incomplete);
}
