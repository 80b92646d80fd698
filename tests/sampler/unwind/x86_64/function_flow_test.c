/* The flow of functions that the assembler has put into this executable. */
#include "symbolizer/function_flow.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <fcntl.h>

#include "base/isa/loop_nest.h"

#define FUNCTION(name, code) #name ": .cfi_startproc\n" code "\n .cfi_endproc\n"
/* The call is in the loop only if it returns. */
#define CALLER(name, callee) FUNCTION(name, "1: js 2f\n jz 3f\n ret\n 2: call " callee "\n 3: jnz 4f\n ret\n 4: jmp 1b")

extern const char split[], split_cold[], tail_calling[], calls_abort[], calls_getpid[], calls_own_end[];
__asm__(".text\n" FUNCTION(split_cold, "inc %eax\n jmp split_again")
            FUNCTION(split, "xor %eax, %eax\nsplit_again: dec %edi\n jnz split_cold\n ret")
                FUNCTION(tail_calling, "dec %edi\n jnz tail_called\n ret") FUNCTION(tail_called, "jmp tail_calling")
                    FUNCTION(own_end, "call abort@PLT") CALLER(calls_abort, "abort@PLT")
                        CALLER(calls_getpid, "getpid@PLT") CALLER(calls_own_end, "own_end"));

typedef struct {
    const char *entry;
    guint blocks, blocks_in_loops;
} Shape;

static Shape shape_of(const char *code)
{
    Dl_info own;
    cr_assert(dladdr(code, &own));
    g_autoptr(Binary) binary = binary_open(open("/proc/self/exe", O_RDONLY));
    g_autoptr(FlowGraph) graph = function_flow_create(binary, code - (const char *)own.dli_fbase);
    cr_assert(graph);
    g_autoptr(LoopNest) nest = loop_nest_create(graph->block_count, graph->edges, graph->entry);
    Shape shape = {(const char *)own.dli_fbase + graph->instructions[graph->blocks[graph->entry].first].address,
                   .blocks = graph->block_count};
    for (guint i = 0; i < graph->block_count; i++)
        shape.blocks_in_loops += nest->loop_of[i] != 0;
    return shape;
}

Test(function_flow, has_a_loop_through_the_cold_part_from_either_side)
{
    const Shape shapes[] = {shape_of(split), shape_of(split_cold)};
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        cr_expect(shapes[i].entry == split && shapes[i].blocks == 4 && shapes[i].blocks_in_loops == 2, "side %zu", i);
    cr_expect_eq(shape_of(tail_calling).blocks, 2);
}

Test(function_flow, leaves_a_call_that_never_returns_out_of_the_loop)
{
    cr_expect_eq(shape_of(calls_getpid).blocks_in_loops, 5);
    cr_expect_eq(shape_of(calls_abort).blocks_in_loops, 4);
    cr_expect_eq(shape_of(calls_own_end).blocks_in_loops, 4);
}
