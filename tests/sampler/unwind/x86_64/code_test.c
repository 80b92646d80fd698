/* What is read from instructions alone, on code that the assembler has put into this executable. */
#include <criterion/criterion.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include "sampler/unwind/way_out.h"
#include "sampler/unwind/x86_64/instruction.h"

/* The assembler notes each instruction's length in a byte before it. */
#define MEASURED(instruction) ".byte 2f - 1f\n1: " instruction "\n2:\n"
extern const uint8_t measured[];
// clang-format off
__asm__(".section .rodata\nmeasured:\n"
        MEASURED("ret") MEASURED("ret $8") MEASURED("enter $16, $0") MEASURED("endbr64") MEASURED("syscall")
        MEASURED("movabs $0x1122334455667788, %r10") MEASURED("movabs 0x1122334455667788, %al")
        MEASURED("movw $1, 0x100(%rax,%rbx,4)") MEASURED("mov 0x10(%rip), %eax") MEASURED("mov %fs:0x28, %rax")
        MEASURED("testb $1, (%rax)") MEASURED("testl $1000, 8(%r13)") MEASURED("notl (%rsp)") MEASURED("imul $300, %rax")
        MEASURED("lock cmpxchg16b (%r12)") MEASURED("shld $3, %rax, %rbx") MEASURED("bswap %r9") MEASURED("fldt (%rax)")
        MEASURED("pshufd $1, %xmm1, %xmm9") MEASURED("pshufb (%rax), %xmm1") MEASURED("palignr $4, %xmm1, %xmm2")
        MEASURED("vzeroupper") MEASURED("vfmadd231pd 64(%rdi), %ymm1, %ymm12") MEASURED("vpermpd $27, %ymm0, %ymm1")
        MEASURED("vaddpd 4096(%rax,%r8), %zmm1, %zmm30{%k1}") MEASURED("vcvtusi2sd %rax, %xmm1, %xmm2")
        MEASURED("vcmpps $1, %zmm1, %zmm2, %k1") MEASURED("vfmaddpd %xmm0, %xmm1, %xmm2, %xmm3")
        MEASURED("vprotd $3, %xmm1, %xmm2") MEASURED("notrack jmp *%rax") MEASURED("call *0x1000(%r11,%rcx,8)")
        ".byte 0\n.text");
// clang-format on

Test(instruction, has_the_length_that_the_assembler_gave_it)
{
    X86Instruction instruction;
    for (const uint8_t *at = measured; *at; at += *at + 1) {
        cr_expect(x86_decode(at + 1, *at, &instruction) && instruction.length == *at, "at %td", at - measured);
        cr_expect_not(x86_decode(at + 1, *at - 1, &instruction), "at %td", at - measured);
    }
}

extern const char saving[], saved[], aligned[], endless[], unbalanced[], switching[], code_end[];
__asm__(".text\n"
        "saving: push %r12\n sub $16, %rsp\n"
        "saved: dec %rdi\n jnz saved\n mov %rsp, %r12\n and $-64, %rsp\n"
        "aligned: call *%rax\n lea 16(%r12), %rsp\n pop %r12\n ret\n"
        "endless: jmp endless\n"
        "unbalanced: jz 1f\n pop %rax\n 1: ret\n"
        "switching: mov (%rdi), %rsp\n ret\n"
        "code_end:");

static UnwindRule *rule_at(const char *pc)
{
    g_autoptr(AddressMap) map = address_map_create();
    address_map_add(map, (Mapping){.start = (uint64_t)saving, .end = (uint64_t)code_end});
    ProcessCode code = {.map = map, .live = live_pages_create(getpid())};
    UnwindRule *rule = way_out_find(&code, (uint64_t)pc, WAY_OUT_FAR);
    live_pages_destroy(code.live);
    return rule;
}

Test(rule_from_code, finds_the_return_address_and_the_saved_registers)
{
    enum { R12 = 12 };
    const struct {
        const char *pc;
        int base, cfa_offset, count;
    } cases[] = {{saving, REGISTER_SP, 8, 1}, {saved, REGISTER_SP, 32, 2}, {aligned, R12, 32, 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        UnwindRule *rule = rule_at(cases[i].pc);
        cr_assert(rule && rule->count == cases[i].count, "case %zu", i);
        cr_expect(rule->cfa.base == cases[i].base && rule->cfa.offset == cases[i].cfa_offset, "case %zu", i);
        for (int saved_at = 0; saved_at < rule->count; saved_at++) {
            const ValueRule *value = &rule->registers[saved_at];
            cr_expect(value->in_memory && value->target == (saved_at ? R12 : REGISTER_PC));
            cr_expect_eq(value->offset, cases[i].cfa_offset - 8 * (saved_at + 1));
        }
        unwind_rule_destroy(rule);
    }
}

Test(rule_from_code, gives_none_unless_the_way_out_is_certain)
{
    cr_expect_null(rule_at(endless));
    cr_expect_null(rule_at(unbalanced));
    cr_expect_null(rule_at(switching));
}

extern const char loop_first[], loop_close[], after_loop[];
__asm__(".text\nloop_first: addps (%rax), %xmm0\n add $16, %rax\nloop_close: cmp %rax, %rdx\n jne loop_first\n"
        "after_loop: ret\n .fill 16, 1, 0x90");

Test(loop_body, is_found_from_the_branch_that_closes_it)
{
    Dl_info own;
    uint64_t body[LOOP_BODY_INSTRUCTIONS];
    cr_assert(dladdr(loop_first, &own));
    g_autoptr(Binary) binary = binary_open(open("/proc/self/exe", O_RDONLY));
    const char *base = own.dli_fbase;
    cr_assert_eq(processor_loop_body(binary, loop_close - base, body), 2);
    cr_expect_eq(body[0], (uint64_t)(loop_first - base));
    cr_expect_eq(processor_loop_body(binary, after_loop - base, body), 0);
}
