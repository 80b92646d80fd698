#include "base/isa/stub.h"

#include "tests/base/isa/code.h"

Test(isa_stub, says_where_it_jumps)
{
    static const struct {
        const char *hex, *text;
        Machine machine;
        bool is_stub;
        IsaStub expected;
    } cases[] = {
        {"ff2500010000", "a lazy entry", X86, true, {.slot = 0x1746}},
        {"f30f1efaf2ff2500010000", "with a landing pad", X86, true, {.slot = 0x174b}},
        {"f30f1efa41bb03000000ff2500010000", "mold's", X86, true, {.slot = 0x1750}},
        {"bf03000000ff2500010000", "a tail call with an argument", X86, false, {0}},
        {"ff3508000000ff2500010000", "the way to the resolver", X86, false, {0}},
        {"ff6008", "a virtual call", X86, false, {0}},
        {"10010090110e40f91062009120021fd6", "an entry", A64, true, {.slot = 0x21018}},
        {"5f2403d510010090110e40f9106200919f2103d520021fd6", "a signed one", A64, true, {.slot = 0x21018}},
        {"100100901062009100021fd6", "a veneer", A64, true, {.target = 0x21018}},
        {"1062009120021fd6", "the rest of an entry", A64, true, {0}},
        {"10010090110e40f9", "a cut entry", A64, false, {0}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Code code = code_from_hex(cases[i].hex);
        IsaStub stub;
        bool is_stub = isa_decode_stub(cases[i].machine, code.bytes, code.size, 0x1640, &stub);
        cr_expect_eq(is_stub, cases[i].is_stub, "%s", cases[i].text);
        cr_expect(!is_stub || (stub.slot == cases[i].expected.slot && stub.target == cases[i].expected.target), "%s",
                  cases[i].text);
    }
}
