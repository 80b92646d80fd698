#include "base/isa/effects.h"

#include "tests/base/isa/code.h"

static void append_sum(GString *text, IsaSum sum)
{
    if (sum.base < ISA_REGISTERS)
        g_string_append_printf(text, "r%d", sum.base);
    else
        g_string_append(text, sum.base == ISA_OWN_ADDRESS ? "here" : sum.base == ISA_OWN_PAGE ? "page" : "");
    if (sum.index != ISA_NO_REGISTER)
        g_string_append_printf(text, "%+d*r%d", sum.scale, sum.index);
    g_string_append_printf(text, "%+" G_GINT64_FORMAT, sum.offset);
}

/* As "r3=[r7+8]/32 ", where the last part is for a value that is not of 64 bits. */
static void append_effect(GString *text, const IsaEffect *effect, const char *name)
{
    bool stores = effect->kind == EFFECT_STORE, in_memory = stores || effect->kind == EFFECT_LOAD;
    g_string_append_printf(text, "%s%s%s", stores ? "" : name, stores ? "" : "=", in_memory ? "[" : "");
    append_sum(text, effect->sum);
    g_string_append_printf(text, "%s%s%s", in_memory ? "]" : "", stores ? "=" : "", stores ? name : "");
    if (effect->bits != 64)
        g_string_append_printf(text, "/%d", effect->bits);
    if (effect->kind == EFFECT_INSERT)
        g_string_append_printf(text, "@%d", effect->shift);
    g_string_append_c(text, ' ');
}

static char *describe(const IsaEffects *effects)
{
    GString *text = g_string_new(NULL);
    for (const IsaEffect *effect = effects->list; effect < effects->list + effects->count; effect++) {
        g_autofree char *name = g_strdup_printf("r%d", effect->reg);
        append_effect(text, effect, effect->reg == ISA_NO_REGISTER ? "?" : name);
    }
    for (int i = 0; i < ISA_REGISTERS; i++)
        if (effects->clobbered >> i & 1)
            g_string_append_printf(text, "r%d=? ", i);
    if (effects->destination.kind != EFFECT_UNKNOWN)
        append_effect(text, &effects->destination, "pc");
    return g_strchomp(g_string_free(text, FALSE));
}

Test(isa_effects, are_those_of_the_manuals)
{
    static const struct {
        Machine machine;
        const char *hex, *text, *effects;
    } cases[] = {
        {X86, "53", "push %rbx", "[r7-8]=r3 r7=r7-8"},
        {X86, "6a01", "pushq $1", "[r7-8]=? r7=r7-8"},
        {X86, "9c", "pushfq", "[r7-8]=? r7=r7-8"},
        {X86, "415c", "pop %r12", "r7=r7+8 r12=[r7+0]"},
        {X86, "5c", "pop %rsp", "r7=r7+8 r7=[r7+0]"},
        {X86, "c9", "leave", "r7=r6+8 r6=[r6+0]"},
        {X86, "c8100000", "enter $16, $0", "r6=? r7=?"},
        {X86, "4883c480", "add $-128, %rsp", "r7=r7-128"},
        {X86, "4881ec00100000", "sub $4096, %rsp", "r7=r7-4096"},
        {X86, "4883e4c0", "and $-64, %rsp", "r7=?"},
        {X86, "4883fb01", "cmp $1, %rbx", ""},
        {X86, "488d749708", "lea 8(%rdi,%rdx,4), %rsi", "r4=r5+4*r1+8"},
        {X86, "488d0d10000000", "lea 16(%rip), %rcx", "r2=here+23"},
        {X86, "b8ffffffff", "mov $-1, %eax", "r0=+4294967295/32"},
        {X86, "89d0", "mov %edx, %eax", "r0=r1+0/32"},
        {X86, "b401", "mov $1, %ah", "r0=?"},
        {X86, "4531c9", "xor %r9d, %r9d", "r9=+0/32"},
        {X86, "48896c2408", "mov %rbp, 8(%rsp)", "[r7+8]=r6"},
        {X86, "64488b042528000000", "mov %fs:0x28, %rax", "r0=?"},
        {X86, "6448895c2408", "mov %rbx, %fs:8(%rsp)", ""},
        {X86, "f048830c2400", "lock orq $0, (%rsp)", ""},
        {X86, "480f44d8", "cmove %rax, %rbx", "r3=?"},
        {X86, "4c63ef", "movslq %edi, %r13", "r13=?"},
        {X86, "4895", "xchg %rax, %rbp", "r0=? r6=?"},
        {X86, "48f7e6", "mul %rsi", "r0=? r1=?"},
        {X86, "c4c1f97ec4", "vmovq %xmm0, %r12", "r12=?"},
        {X86, "0f05", "syscall", "r0=? r2=? r11=?"},
        {X86, "ffd0", "call *%rax", ""},
        {X86, "ff2510000000", "jmp *16(%rip)", "pc=[here+22]"},
        {X86, "c3", "ret", "pc=[r7+0]"},
        {A64, "fd7bbea9", "stp x29, x30, [sp, #-32]!", "[r31-32]=r29 [r31-24]=r30 r31=r31-32"},
        {A64, "fd7bc2a8", "ldp x29, x30, [sp], #32", "r29=[r31+0] r30=[r31+8] r31=r31+32"},
        {A64, "e827bf6d", "stp d8, d9, [sp, #-16]!", "r31=r31-16"},
        {A64, "620a40b9", "ldr w2, [x19, #8]", "r2=[r19+8]/32"},
        {A64, "62fedf88", "ldar w2, [x19]", "r2=[r19+0]/32"},
        {A64, "420c80b9", "ldrsw x2, [x2, #12]", "r2=?"},
        {A64, "626a63f8", "ldr x2, [x19, x3]", "r2=?"},
        {A64, "626a23f8", "str x2, [x19, x3]", ""},
        {A64, "200080f9", "prfm pldl1keep, [x1]", ""},
        {A64, "2078c24c", "ld1 {v0.4s}, [x1], x2", "r1=?"},
        {A64, "ff0740d1", "sub sp, sp, #1, lsl #12", "r31=r31-4096"},
        {A64, "ff632ccb", "sub sp, sp, x12", "r31=r31-1*r12+0"},
        {A64, "fd030091", "mov x29, sp", "r29=r31+0"},
        {A64, "e803032a", "mov w8, w3", "r8=r3+0/32"},
        {A64, "28008012", "mov w8, #-2", "r8=+4294967294"},
        {A64, "6c00a0f2", "movk x12, #3, lsl #16", "r12=+3/16@16"},
        {A64, "41000010", "adr x1, .+8", "r1=here+8"},
        {A64, "df573f04", "addvl sp, sp, #-2", "r31=?"},
        {A64, "3f2303d5", "paciasp", ""},
        {A64, "20021fd6", "br x17", "pc=r17+0"},
        {A64, "ff0f5fd6", "retab", "pc=r30+0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Code code = code_from_hex(cases[i].hex);
        IsaInstruction instruction;
        IsaEffects effects;
        cr_assert(isa_decode_effects(cases[i].machine, code.bytes, code.size, &instruction, &effects));
        g_autofree char *found = describe(&effects);
        cr_expect_str_eq(found, cases[i].effects, "%s: %s", cases[i].text, found);
    }
}
