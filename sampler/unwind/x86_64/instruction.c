#include "sampler/unwind/x86_64/instruction.h"

Flow x86_flow(const X86Instruction *instruction)
{
    uint8_t opcode = instruction->opcode, extension = instruction->reg & 7;
    if (instruction->map == X86_MAP_0F)
        return opcode >> 4 == 8 ? FLOW_BRANCH : opcode == 0x0b ? FLOW_TRAP : FLOW_NEXT;
    if (instruction->map != X86_MAP_ONE_BYTE)
        return FLOW_NEXT;
    if (opcode >> 4 == 7 || (opcode >= 0xe0 && opcode <= 0xe3))
        return FLOW_BRANCH;
    switch (opcode) {
    case 0xe8:
        return FLOW_CALL;
    case 0xe9:
    case 0xeb:
        return FLOW_JUMP;
    case 0xc2:
    case 0xc3:
        return FLOW_RETURN;
    case 0xca:
    case 0xcb:
    case 0xcc:
    case 0xcf:
    case 0xf4:
        return FLOW_TRAP;
    case 0xff:
        return extension == 2 ? FLOW_INDIRECT_CALL : extension == 4 ? FLOW_INDIRECT_JUMP : FLOW_NEXT;
    default:
        return FLOW_NEXT;
    }
}
