/* The decoder of x86-64, over Zydis. Private to base/isa. */
#pragma once
#include <Zydis/Decoder.h>

#include "base/isa/data_flow.h"

typedef struct {
    ZydisDecoder decoder;
    ZydisDecoderContext context;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]; /* Explicit operands, destination first; then implied. */
} X86Instruction;

/* Leaves out the operands, whose decoding doubles the cost. */
bool x86_decode(const uint8_t *code, size_t size, X86Instruction *x86, IsaInstruction *instruction);
bool x86_decode_operands(X86Instruction *x86);

/* DWARF's number for the general register that contains `part`; else ISA_NO_REGISTER. */
uint8_t x86_register_number(ZydisRegister part);

/* These need the operands. `effects` and `data` start empty. */
void x86_effects(const X86Instruction *x86, const IsaInstruction *instruction, IsaEffects *effects);
IsaWork x86_work(const X86Instruction *x86);
void x86_data_flow(const X86Instruction *x86, const IsaInstruction *instruction, IsaDataFlow *data);

static inline bool x86_has_memory_operand(const X86Instruction *x86)
{
    enum { BETWEEN_REGISTERS = 3 };
    return x86->decoded.attributes & ZYDIS_ATTRIB_HAS_MODRM && x86->decoded.raw.modrm.mod != BETWEEN_REGISTERS;
}
