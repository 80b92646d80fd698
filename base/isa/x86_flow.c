#include "base/isa/x86.h"

static Flow flow_of(const ZydisDecodedInstruction *decoded)
{
    bool is_direct = decoded->raw.imm[0].is_relative;
    if (decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
        return FLOW_TRAP;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        return is_direct ? FLOW_CALL : FLOW_INDIRECT_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return is_direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
    case ZYDIS_MNEMONIC_RET:
        return FLOW_RETURN;
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
        return FLOW_TRAP;
    default:
        return is_direct ? FLOW_BRANCH : FLOW_NEXT;
    }
}

static Purpose purpose_of(const ZydisDecodedInstruction *decoded)
{
    if (decoded->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))
        return PURPOSE_REPEATED_STRING;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return PURPOSE_PADDING;
    case ZYDIS_MNEMONIC_ENDBR64:
        return PURPOSE_HINT;
    case ZYDIS_MNEMONIC_PAUSE:
        return PURPOSE_PAUSE;
    case ZYDIS_MNEMONIC_CMP:
        return PURPOSE_COMPARE;
    case ZYDIS_MNEMONIC_SYSCALL:
        return PURPOSE_SYSTEM_CALL;
    default:
        return PURPOSE_OTHER;
    }
}

bool x86_decode(const uint8_t *code, size_t size, X86Instruction *x86, IsaInstruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &x86->decoded;
    if (ZYAN_FAILED(ZydisDecoderInit(&x86->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64)) ||
        ZYAN_FAILED(ZydisDecoderDecodeInstruction(&x86->decoder, &x86->context, code, size, &x86->decoded)))
        return false;
    /* The opcode tells a load from a store. Between registers, compilers use either opcode. */
    uint32_t access = x86_has_memory_operand(x86) ? decoded->opcode + 1 : 0;
    *instruction = (IsaInstruction){
        .flow = flow_of(decoded),
        .purpose = purpose_of(decoded),
        .length = decoded->length,
        .on_equality = decoded->mnemonic == ZYDIS_MNEMONIC_JZ || decoded->mnemonic == ZYDIS_MNEMONIC_JNZ,
        .tests_memory = access && (decoded->mnemonic == ZYDIS_MNEMONIC_CMP || decoded->mnemonic == ZYDIS_MNEMONIC_TEST),
        .operation = access << ZYDIS_MNEMONIC_REQUIRED_BITS | decoded->mnemonic,
        .distance = decoded->raw.imm[0].is_relative ? decoded->raw.imm[0].value.s : 0};
    return true;
}

bool x86_decode_operands(X86Instruction *x86)
{
    return ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&x86->decoder, &x86->context, &x86->decoded, x86->operands,
                                                   x86->decoded.operand_count));
}
