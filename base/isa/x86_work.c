/* Families of vector instructions are known by their names, which are the same in every encoding but for a leading v.
 */
#include <Zydis/Mnemonic.h>

#include "base/isa/x86.h"
#include "base/text/name_lists.h"

static const IsaWork NEUTRAL = {WORK_NEUTRAL, WIDTH_SCALAR}, SCALAR = {WORK_ON_DATA, WIDTH_SCALAR};

/* MMX's registers do not count: half a vector is as good as none. */
static bool uses_vector_registers(const X86Instruction *x86)
{
    for (unsigned i = 0; i < x86->decoded.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &x86->operands[i];
        ZydisRegisterClass class = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
                                       ? ZydisRegisterGetClass(operand->reg.value)
                                       : ZYDIS_REGCLASS_INVALID;
        if (class == ZYDIS_REGCLASS_XMM || class == ZYDIS_REGCLASS_YMM || class == ZYDIS_REGCLASS_ZMM)
            return true;
    }
    return false;
}

static bool converts_one_number(const char *name)
{
    return g_str_has_prefix(name, "cvt") && has_any_part(name, LIST("ss2", "sd2", "sh2", "si2"));
}

/* Names that begin with p are of packed integers, however they end. */
static bool works_on_one_number(const char *name)
{
    return (g_str_has_suffix(name, "ss") || g_str_has_suffix(name, "sd") || g_str_has_suffix(name, "sh")) &&
           !has_any_prefix(name, LIST("p", "broadcast"));
}

static bool moves_lanes(const char *name)
{
    return has_any_prefix(name, LIST("movl", "movh", "movddup", "movsldup", "movshdup", "unpck", "shuf", "pshufd",
                                     "pshufhw", "pshuflw", "hadd", "hsub", "pslldq", "psrldq", "palignr", "align",
                                     "perm", "extract", "pextr", "insert", "pinsr"));
}

IsaWork x86_work(const X86Instruction *x86)
{
    const ZydisDecodedInstruction *decoded = &x86->decoded;
    const char *name = ZydisMnemonicGetString(decoded->mnemonic);
    name += name[0] == 'v';
    if (decoded->meta.category == ZYDIS_CATEGORY_X87_ALU || decoded->meta.category == ZYDIS_CATEGORY_FCMOV ||
        converts_one_number(name))
        return SCALAR;
    if (!uses_vector_registers(x86) || g_strv_contains(LIST("movd", "movq", "movw"), name))
        return NEUTRAL;

    /* Scalar code too copies whole registers, and makes zeros, signs and choices by logic on them. */
    bool is_copy =
        has_any_prefix(name, LIST("mova", "movu", "movdq", "movss", "movsd")) && !x86_has_memory_operand(x86);
    bool is_logic = has_any_prefix(name, LIST("andp", "andnp", "orp", "xorp", "pxor", "blendvp"));
    if (works_on_one_number(name))
        return is_copy ? NEUTRAL : SCALAR;
    unsigned bits = decoded->avx.vector_length;
    VectorWidth width = bits == 512 ? WIDTH_512 : bits == 256 ? WIDTH_256 : WIDTH_128;
    if (width == WIDTH_128 && (is_copy || is_logic))
        return NEUTRAL;
    return (IsaWork){moves_lanes(name) ? WORK_ON_LANES : WORK_ON_DATA, width};
}
