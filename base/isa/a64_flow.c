#include "base/isa/a64.h"

static IsaInstruction goes(Flow flow, int64_t instructions)
{
    return (IsaInstruction){.flow = flow, .distance = (instructions - 1) * A64_BYTES};
}

static IsaInstruction decode_flow(uint32_t word)
{
    static const Flow by_register[] = {FLOW_INDIRECT_JUMP, FLOW_INDIRECT_CALL, FLOW_RETURN, FLOW_TRAP};
    if (a64_matches(word, 0x7c000000, 0x14000000)) /* b, bl */
        return goes(word >> 31 ? FLOW_CALL : FLOW_JUMP, a64_signed_field(word, 0, 26));
    if (a64_matches(word, 0x7e000000, 0x36000000)) /* tbz, tbnz */
        return goes(FLOW_BRANCH, a64_signed_field(word, 5, 14));
    if (a64_matches(word, 0x7e000000, 0x34000000) || a64_matches(word, 0xff000000, 0x54000000)) /* cbz, cbnz, b.cond */
        return goes(FLOW_BRANCH, a64_signed_field(word, 5, 19));
    if (a64_matches(word, 0xfe000000, 0xd6000000))
        return (IsaInstruction){.flow = a64_field(word, 23, 1) ? FLOW_TRAP : by_register[a64_field(word, 21, 2)]};
    /* brk and hlt; and udf, which is also what pads sections. */
    return (IsaInstruction){.flow =
                                a64_matches(word, 0xff000000, 0xd4000000) || word >> 16 == 0 ? FLOW_TRAP : FLOW_NEXT};
}

static Purpose purpose_of(uint32_t word)
{
    const uint32_t nop = 0xd503201f, yield = 0xd503203f, wfe = 0xd503205f, isb = 0xd5033fdf;
    if (word == yield || word == wfe || word == isb)
        return PURPOSE_PAUSE;
    if (a64_matches(word, 0xfffff01f, nop))
        return word == nop ? PURPOSE_PADDING : PURPOSE_HINT;
    if (a64_matches(word, 0xffe0001f, 0xd4000001)) /* svc */
        return PURPOSE_SYSTEM_CALL;
    if (a64_matches(word, 0x3b200c00, 0x19000400)) /* The cpy and set families. */
        return PURPOSE_REPEATED_STRING;
    bool compares = a64_matches(word, 0x3f00001f, 0x2b00001f) || a64_matches(word, 0x3f00001f, 0x3100001f);
    return compares ? PURPOSE_COMPARE : PURPOSE_OTHER;
}

/* The word without the fields that hold most instructions' registers and offsets. */
static uint32_t operation_of(uint32_t word)
{
    bool is_vector_arithmetic = (word & 0x0e000000) == 0x0e000000, is_sve = (word & 0x1e000000) == 0x04000000;
    bool is_fused = (word & 0x5f000000) == 0x1f000000;
    return word & (is_sve                 ? 0xffe0e000
                   : is_fused             ? 0xffe08000
                   : is_vector_arithmetic ? 0xffe0fc00
                                          : 0x9f000000 | (word & 0x08000000 ? 0x60400000 : 0));
}

IsaInstruction a64_decode(uint32_t word)
{
    Purpose purpose = purpose_of(word);
    IsaInstruction instruction = purpose == PURPOSE_OTHER ? decode_flow(word) : (IsaInstruction){.purpose = purpose};
    instruction.length = A64_BYTES;
    instruction.on_equality = a64_matches(word, 0xff00000e, 0x54000000);
    instruction.operation = operation_of(word);
    return instruction;
}
