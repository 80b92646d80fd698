#include "base/isa/references.h"

#include "base/isa/a64.h"
#include "base/isa/x86.h"

/* NULL unless `target` is wanted. */
static GArray *references_to(const ReferenceSearch *search, uint64_t target)
{
    return target >= search->lowest && target <= search->highest
               ? g_hash_table_lookup(search->by_target, GSIZE_TO_POINTER(target))
               : NULL;
}

static void offer(ReferenceSearch *search, CodeReference reference)
{
    GArray *found = references_to(search, reference.target);
    if (found)
        g_array_append_val(found, reference);
}

/* Whether the `size` bytes at `code` can end with a call, jump or lea whose last four bytes are a distance, or else
 * with a mov of those bytes. */
static bool x86_ends_with_reference(const uint8_t *code, size_t size, bool is_relative, bool *is_call)
{
    X86Instruction x86;
    IsaInstruction instruction;
    for (size_t length = sizeof(int32_t) + 1; length <= MIN(size, MAX_INSTRUCTION_BYTES); length++) {
        if (!x86_decode(code + size - length, length, &x86, &instruction) || instruction.length != length)
            continue;
        const ZydisDecodedInstruction *decoded = &x86.decoded;
        bool ends_with_constant = decoded->raw.imm[0].size == 32;
        *is_call = ends_with_constant && (instruction.flow == FLOW_CALL || instruction.flow == FLOW_JUMP);
        bool is_lea = decoded->mnemonic == ZYDIS_MNEMONIC_LEA && decoded->attributes & ZYDIS_ATTRIB_IS_RELATIVE;
        if (is_relative ? *is_call || is_lea : ends_with_constant && decoded->mnemonic == ZYDIS_MNEMONIC_MOV)
            return true;
    }
    return false;
}

/* Decoding all of a large binary would take seconds. So the four bytes at every offset are tried as an operand, and
 * only those that give a wanted address are decoded. */
static void find_in_x86(const uint8_t *code, size_t size, uint64_t address, ReferenceSearch *search)
{
    for (size_t at = 0, end = sizeof(int32_t); end <= size; at++, end++) {
        int32_t operand;
        memcpy(&operand, code + at, sizeof operand);
        operand = GINT32_FROM_LE(operand);
        uint64_t relative = address + end + (uint64_t)(int64_t)operand, absolute = (uint32_t)operand;
        bool is_call;
        if (references_to(search, relative) && x86_ends_with_reference(code, end, true, &is_call))
            offer(search, (CodeReference){address + at, relative, is_call});
        else if (references_to(search, absolute) && x86_ends_with_reference(code, end, false, &is_call))
            offer(search, (CodeReference){address + at, absolute, false});
    }
}

/* An address is taken by an adr, or by an adrp and a later add. */
static void find_in_a64(const uint8_t *code, size_t size, uint64_t address, ReferenceSearch *search)
{
    uint64_t pages[ISA_REGISTERS] = {0}; /* The page that an adrp put in each register, until an add uses it. */
    IsaInstruction instruction;
    IsaEffects effects;
    for (size_t at = 0; isa_decode_effects(MACHINE_AARCH64, code + at, size - at, &instruction, &effects);
         at += A64_BYTES) {
        const IsaEffect *effect = effects.list;
        uint64_t site = address + at;
        if (instruction.flow == FLOW_CALL || instruction.flow == FLOW_JUMP)
            offer(search, (CodeReference){site, isa_target(&instruction, site), true});
        bool is_sum = effect->kind == EFFECT_SET && effect->bits == 64 && effect->sum.base != ISA_NO_REGISTER;
        uint64_t value = is_sum ? isa_sum_value(effect->sum, site, pages) : 0;
        if (!value)
            continue;
        pages[effect->reg] = effect->sum.base == ISA_OWN_PAGE ? value : 0;
        if (effect->sum.base != ISA_OWN_PAGE)
            offer(search, (CodeReference){site, value, false});
    }
}

void isa_find_references(Machine machine, const uint8_t *code, size_t size, uint64_t address, ReferenceSearch *search)
{
    if (machine == MACHINE_X86_64)
        find_in_x86(code, size, address, search);
    else if (machine == MACHINE_AARCH64)
        find_in_a64(code, size, address, search);
}
