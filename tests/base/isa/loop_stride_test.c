/* Each loop begins at the label 0, and a return follows it. */
#include "base/isa/loop_stride.h"

#include "tests/base/isa/code.h"

enum { START = 0x1000, STACK_SLOT = 8, IN_STACK_SLOT = 500 };
#define REGISTERS(...) ((const uint64_t[ISA_REGISTERS]){__VA_ARGS__})

/* The stack pointer is 0. */
static bool read_stack(G_GNUC_UNUSED void *context, uint64_t address, uint64_t *word)
{
    *word = IN_STACK_SLOT;
    return address == STACK_SLOT;
}

static void add_figure(GString *text, const char *name, uint64_t figure)
{
    if (figure)
        g_string_append_printf(text, " %s %" G_GUINT64_FORMAT, name, figure);
}

/* `registers`, which may be NULL, are as at the loop's start. */
static void expect_loop(Machine machine, const char *hex, const uint64_t *registers, const char *expected)
{
    Code code = code_from_hex(hex);
    CodePart part = {START, code.bytes, code.size};
    g_autoptr(FlowGraph) graph = flow_graph_create(&(FlowCode){machine, &part, .part_count = 1});
    g_autoptr(LoopNest) nest = loop_nest_create(graph->block_count, graph->edges, graph->entry);
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(guint));
    cr_assert_eq(nest->loop_count, 2, "%s", hex);
    for (guint block = 0; block < graph->block_count; block++)
        if (nest->loop_of[block])
            g_array_append_val(blocks, block);
    g_autoptr(LoopBody) body = loop_body_create(machine, WIDTH_256, graph, nest, 1, blocks);
    LoopMoment moment = {START, 0, registers, ISA_REGISTERS, read_stack, NULL};
    LoopStride stride = loop_stride(body, registers ? &moment : NULL);

    g_autoptr(GString) found = g_string_new("scalar");
    if (body->work.vector_bits)
        g_string_printf(found, "%u-bit", body->work.vector_bits);
    add_figure(found, "stride", stride.bytes);
    add_figure(found, "turns", stride.turns_left);
    g_string_append_printf(found, "%s%s%s%s%s", body->work.divides ? " divides" : "",
                           body->work.takes_roots ? " roots" : "", stride.is_sparse ? " sparse" : "",
                           stride.could_be_vectorised ? " could" : "", stride.has_sums ? " sums" : "");
    cr_expect_str_eq(found->str, expected, "%s gave '%s', not '%s'", hex, found->str, expected);
    cr_expect_eq(body->test, graph->instruction_count - 2);
}

Test(loop_stride, vectors_and_unrolling_are_undone)
{
    /* vmovupd ymm0, [rsi+rax]; vaddpd ymm0, ymm0, [rdi+rax]; vmovupd [rdi+rax], ymm0; add rax, 32; cmp rax, rdx; jne
     * 0 */
    expect_loop(X86, "c5fd100406c5fd580407c5fd1104074883c0204839d075e8c3", REGISTERS([1] = 8000),
                "256-bit stride 8 turns 996");
    /* movups xmm0, [rsi+rax*4]; sqrtps xmm0, xmm0; divps xmm0, xmm1; movups [rsi+rax*4], xmm0; add rax, 4; dec ecx;
     * jne 0 */
    expect_loop(X86, "0f1004860f51c00f5ec10f1104864883c004ffc975eac3", REGISTERS([2] = 26),
                "128-bit stride 4 turns 100 divides roots");
    /* movsd xmm0, [rdi]; addsd xmm0, xmm1; movsd [rdi], xmm0; add rdi, 24; cmp rdi, rsi; jb 0 */
    expect_loop(X86, "f20f1007f20f58c1f20f11074883c7184839f772ebc3", NULL, "scalar stride 24");
    /* ldr q1, [x0, x3]; ldr q2, [x1, x3]; fmla v1.2d, v2.2d, v0.2d; str q1, [x0, x3]; add x3, x3, 16; cmp x3, x2;
     * b.ne 0 */
    expect_loop(A64, "0168e33c2268e33c41cc604e0168a33c634000917f0002eb41ffff54c0035fd6", REGISTERS([2] = 1616),
                "128-bit stride 8 turns 200");
    /* ldp q0, q1, [x0]; fsqrt v0.4s, v0.4s; fdiv v1.4s, v1.4s, v2.4s; stp q0, q1, [x0], 32; subs x2, x2, 8; b.ne 0 */
    expect_loop(A64, "000440ad00f8a16e21fc226e000481ac422000f161ffff54c0035fd6", REGISTERS([2] = 88),
                "128-bit stride 4 turns 80 divides roots");
    /* ld3 {v1.2d-v3.2d}, [x1], 48; fmla v1.2d, v2.2d, v3.2d; str q1, [x0], 16; cmp x1, x4; b.ne 0 */
    expect_loop(A64, "214cdf4c41cc634e0104813c3f0004eb81ffff54c0035fd6", NULL, "128-bit");
    /* ldp w3, w4, [x1], 8; sdiv w3, w3, w4; add w5, w5, w3; sub x2, x2, 1; cbnz x2, 0 */
    expect_loop(A64, "2310c128630cc41aa500030b420400d182ffffb5c0035fd6", REGISTERS([2] = 51),
                "scalar stride 4 turns 100 divides");
    /* ld1d z1.d, p0/z, [x0, x3, lsl 3]; fdiv z1.d, p1/m, z1.d, z0.d; st1d z1.d, p0, [x0, x3, lsl 3]; incd x3;
     * whilelo p0.d, x3, x2; b.any 0 */
    expect_loop(A64, "0140e3a50184cd650140e3e5e3e3f004601ce22561ffff54c0035fd6", REGISTERS([2] = 404),
                "256-bit stride 8 turns 400 divides");
}

Test(loop_stride, the_size_of_a_vectors_elements_is_not_guessed)
{
    /* movups xmm0, [rsi+rax]; movups [rdi+rax], xmm0; add rax, 16; cmp rax, rdx */
    expect_loop(X86, "0f1004060f1104074883c0104839d075efc3", NULL, "128-bit");
    /* movups xmm0, [rsi+rax*2]; packuswb xmm0, [rsi+rax*2+16]; paddb xmm0, [rdi+rax]; add rax, 16; cmp rax, rdx */
    expect_loop(X86, "0f100446660f67444610660ffc04074883c0104839d075e8c3", NULL, "128-bit");
}

Test(loop_stride, a_load_and_a_store_are_no_copies_of_one_access)
{
    /* movsd xmm0, [rdi]; addsd xmm0, xmm1; movsd [rdi+8], xmm0; add rdi, 16; cmp rdi, rsi */
    expect_loop(X86, "f20f1007f20f58c1f20f1147084883c7104839f772eac3", NULL, "scalar stride 16");
}

Test(loop_stride, a_long_step_comes_from_the_code_the_registers_or_the_stack)
{
    /* movsd xmm0, [rdi]; movhpd xmm0, [rdi+8000]; addpd xmm1, xmm0; add rdi, 16000; cmp rdi, rsi; jne 0 */
    expect_loop(X86, "f20f1007660f1687401f0000660f58c84881c7803e00004839f775e4c3", NULL, "128-bit stride 8000 sparse");
    /* addsd xmm0, [rdi]; add rdi, rdx; dec ecx; jne 0 */
    expect_loop(X86, "f20f58074801d7ffc975f5c3", NULL, "scalar");
    expect_loop(X86, "f20f58074801d7ffc975f5c3", REGISTERS([1] = 4000, [2] = 301),
                "scalar stride 4000 turns 300 sparse");
    /* addsd xmm0, [rdi]; addsd xmm0, [rsi]; sub rdi, rdx; sub rsi, rdx; sub ecx, 2; jg 0 */
    expect_loop(X86, "f20f5807f20f58064829d74829d683e9027fedc3",
                REGISTERS([1] = 8000, [2] = 202, [4] = 0x8ff060, [5] = 0x900000),
                "scalar stride 4000 turns 200 sparse");
    /* mov eax, ecx; imul eax, [rsp+8]; cdqe; addss xmm0, [rdi+rax*4]; inc ecx; cmp ecx, esi; jl 0 */
    expect_loop(X86, "89c80faf4424084898f30f580487ffc139f17cecc3", REGISTERS([4] = 11),
                "scalar stride 2000 turns 10 sparse");
    /* mov rax, [rbx]; add rax, [rbx+8]; addsd xmm0, [rax]; add qword ptr [rbx+8], 512; dec ecx; jne 0 */
    expect_loop(X86, "488b0348034308f20f58004881430800020000ffc975e9c3", NULL, "scalar stride 512 sparse");
    /* addsd xmm0, [rdi]; add rdi, [rbx]; dec ecx; jne 0 */
    expect_loop(X86, "f20f580748033bffc975f5c3", REGISTERS([2] = 11), "scalar turns 10");
    /* vaddpd zmm0, zmm0, [rdi]; add rdi, 8000; dec ecx; jne 0 */
    expect_loop(X86, "62f1fd4858074881c7401f0000ffc975efc3", NULL, "512-bit stride 8000");
    /* cmp dword ptr [rsi+rax*4], 0; je 1; imul rcx, rax, 800; movsd [rdi+rcx], xmm0; 1: inc rax; cmp rax, rdx; jne 0 */
    expect_loop(X86, "833c8600740c4869c820030000f20f11040f48ffc04839d075e6c3", NULL, "scalar stride 800 sparse");
    /* ldr d0, [x0]; ldr d1, [x1], 8; fadd d0, d0, d1; str d0, [x0]; add x0, x0, x3; cmp x1, x2; b.ne 0 */
    expect_loop(A64, "000040fd218440fc0028611e000000fd0000038b3f0002eb41ffff54c0035fd6", NULL, "scalar");
    expect_loop(A64, "000040fd218440fc0028611e000000fd0000038b3f0002eb41ffff54c0035fd6",
                REGISTERS([0] = 0x900000, [2] = 808, [3] = 8000), "scalar stride 8000 turns 100 sparse");
    /* ldr w4, [sp, 8]; mul w4, w3, w4; ldr s1, [x0, w4, sxtw 2]; fadd s0, s0, s1; add w3, w3, 1; cmp w3, w2; b.lt 0 */
    expect_loop(A64, "e40b40b9647c041b01d864bc0028211e630400117f00026b4bffff54c0035fd6", REGISTERS([2] = 11),
                "scalar stride 2000 turns 10 sparse");
    /* sbfiz x4, x3, 9, 32; add x4, x0, x4, lsl 1; str d0, [x4]; add w3, w3, 1; cmp w3, w2; b.lt 0 */
    expect_loop(A64, "647c77930404048b800000fd630400117f00026b6bffff54c0035fd6", NULL, "scalar stride 1024 sparse");
}

Test(loop_stride, lists_indexes_and_uneven_steps_have_no_stride)
{
    /* addsd xmm0, [rdi+8]; mov rdi, [rdi]; test rdi, rdi; jne 0 */
    expect_loop(X86, "f20f584708488b3f4885ff75f3c3", REGISTERS([5] = 0x900000), "scalar");
    /* movsxd rcx, dword ptr [rsi+rax*4]; addsd xmm0, [rdi+rcx*8]; inc rax; cmp rax, rdx; jne 0 */
    expect_loop(X86, "48630c86f20f5804cf48ffc04839d075efc3", REGISTERS([1] = 11), "scalar turns 10");
    /* add rax, 4096; and rax, rdx; addsd xmm0, [rdi+rax]; dec ecx; jne 0 */
    expect_loop(X86, "4805001000004821d0f20f580407ffc975eec3", NULL, "scalar");
    /* vgatherdpd ymm0, [rdi+xmm1*8], ymm2; vmovupd [rsi], ymm0; add rsi, 32; dec ecx; jne 0 */
    expect_loop(X86, "c4e2ed9204cfc5fd11064883c620ffc975eec3", NULL, "256-bit");
    /* test esi, esi; je 1; add rdi, 4096; 1: addsd xmm0, [rdi]; dec ecx; jne 0 */
    expect_loop(X86, "85f674074881c700100000f20f5807ffc975edc3", NULL, "scalar");
    /* addsd xmm0, [rdi]; add rdi, rdx; call rbp; dec ebx; jne 0 */
    expect_loop(X86, "f20f58074801d7ffd5ffcb75f3c3", REGISTERS([1] = 4000), "scalar");
    /* ldp x0, x1, [x0]; add x2, x2, x1; cbnz x0, 0 */
    expect_loop(A64, "000440a94200018bc0ffffb5c0035fd6", REGISTERS([0] = 0x900000), "scalar");
    /* ldrsw x4, [x1], 4; ldr d1, [x0, x4, lsl 3]; fadd d0, d0, d1; cmp x1, x2; b.ne 0 */
    expect_loop(A64, "244480b8017864fc0028611e3f0002eb81ffff54c0035fd6", NULL, "scalar");
}

Test(loop_stride, only_independent_turns_could_be_vectorised)
{
    /* movsd xmm0, [rsi+rax*8]; mulsd xmm0, xmm1; movsd [rdi+rax*8], xmm0; inc rax; cmp rax, rdx; jne 0 */
    expect_loop(X86, "f20f1004c6f20f59c1f20f1104c748ffc04839d075eac3", REGISTERS([1] = 11, [5] = 0x900000),
                "scalar stride 8 turns 10 could");
    expect_loop(X86, "f20f1004c6f20f59c1f20f1104c748ffc04839d075eac3",
                REGISTERS([1] = 11, [4] = 0x900000, [5] = 0x900010), "scalar stride 8 turns 10");
    /* vmovsd xmm1, [rsi+rax]; vfmadd231sd xmm0, xmm1, [rdi+rax]; add rax, 8; jne 0 */
    expect_loop(X86, "c5fb100c06c4e2f1b904074883c00875efc3", NULL, "scalar stride 8 could sums");
    /* vfmadd213sd xmm0, xmm1, [rdi+rax]; add rax, 8; jne 0 */
    expect_loop(X86, "c4e2f1a904074883c00875f4c3", NULL, "scalar stride 8");
    /* addsd xmm0, [rsi+rax]; movsd [rdi+rax], xmm0; add rax, 8; jne 0 */
    expect_loop(X86, "f20f580406f20f1104074883c00875f0c3", NULL, "scalar stride 8");
    /* imul ecx, ecx, 69069; pxor xmm0, xmm0; cvtsi2sd xmm0, ecx; addsd xmm0, xmm1; movsd [rdi+rax], xmm0; add rax,
     * 8; jne 0 */
    expect_loop(X86, "69c9cd0d0100660fefc0f20f2ac1f20f58c1f20f1104074883c00875e3c3", NULL, "scalar stride 8");
    /* movsd xmm0, [rdi]; addsd xmm0, [rsi+rax]; movsd [rdi], xmm0; add rax, 8; jne 0 */
    expect_loop(X86, "f20f1007f20f580406f20f11074883c00875edc3", NULL, "scalar stride 8");
    /* ldr d1, [x0, x3, lsl 3]; ldr d2, [x1, x3, lsl 3]; fmadd d1, d2, d0, d1; str d1, [x0, x3, lsl 3]; add x3, x3,
     * 1; cmp x2, x3; b.ne 0 */
    expect_loop(A64, "017863fc227863fc4104401f017823fc630400915f0003eb41ffff54c0035fd6", NULL, "scalar stride 8 could");
    /* ldr d1, [x0], 8; fmadd d0, d1, d1, d0; cmp x0, x2; b.ne 0 */
    expect_loop(A64, "018440fc2000411f1f0002eba1ffff54c0035fd6", NULL, "scalar stride 8 could sums");
    /* ldr d1, [x0], 8; fmadd d0, d0, d2, d1; cmp x0, x2; b.ne 0 */
    expect_loop(A64, "018440fc0004421f1f0002eba1ffff54c0035fd6", NULL, "scalar stride 8");
}
