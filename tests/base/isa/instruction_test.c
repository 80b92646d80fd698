#include "base/isa/effects.h"
#include "base/isa/stub.h"
#include "base/isa/work.h"
#include "tests/base/isa/code.h"

Test(isa_instruction, has_its_length_flow_and_purpose)
{
    static const struct {
        const char *hex, *text;
        Machine machine;
        Flow flow;
        int target; /* From its start. */
        Purpose purpose;
    } cases[] = {
        {"75f5", "jne .-9", X86, FLOW_BRANCH, -9, PURPOSE_OTHER},
        {"e312", "jrcxz .+20", X86, FLOW_BRANCH, 20, PURPOSE_OTHER},
        {"c7f80e000000", "xbegin .+20", X86, FLOW_BRANCH, 20, PURPOSE_OTHER},
        {"c6f801", "xabort $1", X86, FLOW_NEXT, 0, PURPOSE_OTHER},
        {"e9e3030000", "jmp .+1000", X86, FLOW_JUMP, 1000, PURPOSE_OTHER},
        {"e813fcffff", "call .-1000", X86, FLOW_CALL, -1000, PURPOSE_OTHER},
        {"3effe0", "notrack jmp *%rax", X86, FLOW_INDIRECT_JUMP, 0, PURPOSE_OTHER},
        {"41ff94cb00100000", "call *0x1000(%r11,%rcx,8)", X86, FLOW_INDIRECT_CALL, 0, PURPOSE_OTHER},
        {"f3c3", "rep ret", X86, FLOW_RETURN, 0, PURPOSE_OTHER},
        {"f348ab", "rep stosq", X86, FLOW_NEXT, 0, PURPOSE_REPEATED_STRING},
        {"ff18", "lcall *(%rax)", X86, FLOW_TRAP, 0, PURPOSE_OTHER},
        {"48cb", "lretq", X86, FLOW_TRAP, 0, PURPOSE_OTHER},
        {"670fb94002", "ud1 2(%eax), %eax", X86, FLOW_TRAP, 0, PURPOSE_OTHER},
        {"660f1f440008", "nopw 8(%rax,%rax)", X86, FLOW_NEXT, 0, PURPOSE_PADDING},
        {"4990", "xchg %rax, %r8", X86, FLOW_NEXT, 0, PURPOSE_OTHER},
        {"62f36d281fc900", "vpcmpd $0, %ymm1, %ymm2, %k1", X86, FLOW_NEXT, 0, PURPOSE_OTHER},
        {"f390", "pause", X86, FLOW_NEXT, 0, PURPOSE_PAUSE},
        {"f30f1efa", "endbr64", X86, FLOW_NEXT, 0, PURPOSE_HINT},
        {"4839c8", "cmp %rcx, %rax", X86, FLOW_NEXT, 0, PURPOSE_COMPARE},
        {"0f05", "syscall", X86, FLOW_NEXT, 0, PURPOSE_SYSTEM_CALL},
        {"e1ffff54", "b.ne .-4", A64, FLOW_BRANCH, -4, PURPOSE_OTHER},
        {"00fe47b6", "tbz x0, #40, .-64", A64, FLOW_BRANCH, -64, PURPOSE_OTHER},
        {"00040094", "bl .+4096", A64, FLOW_CALL, 4096, PURPOSE_OTHER},
        {"60003fd6", "blr x3", A64, FLOW_INDIRECT_CALL, 0, PURPOSE_OTHER},
        {"ff0b5fd6", "retaa", A64, FLOW_RETURN, 0, PURPOSE_OTHER},
        {"200020d4", "brk #1", A64, FLOW_TRAP, 0, PURPOSE_OTHER},
        {"1f2003d5", "nop", A64, FLOW_NEXT, 0, PURPOSE_PADDING},
        {"5f2403d5", "bti c", A64, FLOW_NEXT, 0, PURPOSE_HINT},
        {"3f2003d5", "yield", A64, FLOW_NEXT, 0, PURPOSE_PAUSE},
        {"1f0c0071", "cmp w0, #3", A64, FLOW_NEXT, 0, PURPOSE_COMPARE},
        {"010000d4", "svc #0", A64, FLOW_NEXT, 0, PURPOSE_SYSTEM_CALL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Code code = code_from_hex(cases[i].hex);
        IsaInstruction found;
        cr_assert(isa_decode(cases[i].machine, code.bytes, sizeof code.bytes, &found), "%s", cases[i].text);
        cr_expect(found.length == code.size && found.flow == cases[i].flow && found.purpose == cases[i].purpose, "%s",
                  cases[i].text);
        cr_expect(!cases[i].target || isa_target(&found, 0) == (uint64_t)cases[i].target, "%s", cases[i].text);
        cr_expect_not(isa_decode(cases[i].machine, code.bytes, code.size - 1, &found), "%s, cut", cases[i].text);
        cr_expect_not(isa_decode(MACHINE_UNKNOWN, code.bytes, code.size, &found));
    }
}

Test(isa_instruction, an_encoding_that_the_processor_refuses_is_none)
{
    IsaInstruction found;
    cr_expect_not(isa_decode(X86, code_from_hex("f089c3").bytes, 3, &found), "lock mov");
    cr_expect_not(isa_decode(X86, code_from_hex("8dc0").bytes, 2, &found), "lea of a register");
}

Test(isa_instruction, the_last_one_is_found_from_its_end)
{
    Code code = code_from_hex("4889dfff5010"); /* mov %rbx, %rdi; call *0x10(%rax) */
    IsaInstruction found;
    cr_expect(isa_decode_last(X86, code.bytes, code.size, FLOW_INDIRECT_CALL, &found) && found.length == 3);
    cr_expect_not(isa_decode_last(X86, code.bytes, code.size, FLOW_CALL, &found));
    cr_expect_not(isa_decode_last(X86, code.bytes, code.size - 1, FLOW_INDIRECT_CALL, &found));
}

static bool is_in_range(const IsaEffect *effect)
{
    return (effect->reg < ISA_REGISTERS || effect->kind == EFFECT_STORE) && effect->sum.base <= ISA_OWN_PAGE &&
           effect->sum.index <= ISA_NO_REGISTER;
}

Test(isa_instruction, any_bytes_decode_within_their_size_and_the_registers)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 200000; i++) {
        Machine machine = i % 2 ? X86 : A64;
        size_t size = g_rand_int_range(random, 1, MAX_INSTRUCTION_BYTES + 1);
        g_autofree uint8_t *code = g_malloc(size);
        for (size_t at = 0; at < size; at++)
            code[at] = g_rand_int(random);
        IsaInstruction found;
        IsaEffects effects;
        IsaWork work;
        IsaStub stub;
        isa_decode_stub(machine, code, size, 0x1000, &stub);
        if (!isa_decode_effects(machine, code, size, &found, &effects))
            continue;
        bool is_sound = found.length > 0 && found.length <= size && effects.count <= MAX_EFFECTS &&
                        isa_decode_work(machine, code, size, WIDTH_256, &found, &work) && work.width < WIDTH_COUNT;
        for (unsigned j = 0; is_sound && j < effects.count; j++)
            is_sound = is_in_range(&effects.list[j]);
        if (!is_sound)
            cr_assert_fail("case %d", i);
    }
}
