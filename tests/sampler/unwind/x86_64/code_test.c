/* What is read from instructions alone, on code that the assembler has put into this executable. */
#include <criterion/criterion.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include "sampler/unwind/way_out.h"

extern const char saving[], saved[], aligned[], endless[], unbalanced[], switching[], guarded[], frameless[],
    code_end[];
__asm__(".text\n"
        "saving: push %r12\n sub $16, %rsp\n"
        "saved: dec %rdi\n jnz saved\n mov %rsp, %r12\n and $-64, %rsp\n"
        "aligned: call *%rax\n lea 16(%r12), %rsp\n pop %r12\n ret\n"
        "endless: jmp endless\n"
        "unbalanced: jz 1f\n pop %rax\n 1: ret\n"
        "switching: mov (%rdi), %rsp\n ret\n"
        "guarded: jz 1f\n add $24, %rsp\n ret\n 1: call *%rax\n" /* That call never returns. */
        "frameless: call *%rax\n ret\n"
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
    } cases[] = {{saving, REGISTER_SP, 8, 1},
                 {saved, REGISTER_SP, 32, 2},
                 {aligned, R12, 32, 2},
                 {guarded, REGISTER_SP, 32, 1},
                 {frameless, REGISTER_SP, 8, 1}};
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

extern const char after_copied_number[], after_merged_numbers[], after_result_as_number[];
__asm__(".text\n .cfi_startproc\n mov $202, %r9d\n and $128, %esi\n mov %r9d, %eax\n syscall\nafter_copied_number:\n"
        "syscall\nafter_result_as_number:\n"
        "mov $1, %eax\n jz 1f\n mov $2, %eax\n 1: syscall\nafter_merged_numbers: ret\n .cfi_endproc");

Test(system_call, has_a_number_only_if_it_is_always_the_same)
{
    Dl_info own;
    int64_t number;
    cr_assert(dladdr(after_copied_number, &own));
    g_autoptr(Binary) binary = binary_open(open("/proc/self/exe", O_RDONLY));
    const char *base = own.dli_fbase;
    cr_expect(processor_follows_system_call(binary, after_copied_number - base, &number) && number == 202);
    cr_expect(processor_follows_system_call(binary, after_result_as_number - base, &number) && number < 0);
    cr_expect(processor_follows_system_call(binary, after_merged_numbers - base, &number) && number < 0);
    cr_expect_not(processor_follows_system_call(binary, after_merged_numbers + 1 - base, &number));
}

extern const char plain_store[], repeated_store[];
__asm__(".text\nplain_store: mov %al, (%rdi)\nrepeated_store: rep stosb\n ret");

static bool took_fault(const char *code, uint64_t flags, uint64_t pointer, bool in_kernel)
{
    Dl_info own;
    cr_assert(dladdr(code, &own));
    g_autoptr(Binary) binary = binary_open(open("/proc/self/exe", O_RDONLY));
    /* In perf_event's order: SI, DI and FLAGS. */
    Registers registers = registers_from_perf((uint64_t[SAMPLED_REGISTERS]){[4] = 0x800, [5] = pointer, [9] = flags});
    return processor_took_page_fault(&registers, binary, code - (const char *)own.dli_fbase, in_kernel);
}

Test(page_fault, is_told_from_an_interrupt)
{
    enum { USUAL = 0x246, RESUMING = 0x10246 };
    cr_expect(took_fault(plain_store, RESUMING, 0x7800, true));
    cr_expect(took_fault(plain_store, RESUMING, 0x7800, false));
    cr_expect_not(took_fault(plain_store, USUAL, 0x7000, true));
    cr_expect(took_fault(repeated_store, RESUMING, 0x7000, true));
    cr_expect_not(took_fault(repeated_store, RESUMING, 0x7800, true));
    cr_expect_not(took_fault(repeated_store, RESUMING, 0x7000, false));
}
