#include "base/isa/references.h"

#include "tests/base/isa/code.h"

/* Of the code at 0x10000 to 0x12340: the offset of each site, after c for a call or a for an address. */
static void expect_references(Machine machine, const char *hex, const char *expected)
{
    Code code = code_from_hex(hex);
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(CodeReference));
    g_autoptr(GHashTable) targets = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(targets, GSIZE_TO_POINTER(0x12340), found);
    isa_find_references(machine, code.bytes, code.size, 0x10000, &(ReferenceSearch){targets, 0, -1});
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < found->len; i++) {
        CodeReference reference = g_array_index(found, CodeReference, i);
        g_string_append_printf(text, "%c%d ", reference.is_call ? 'c' : 'a', (int)reference.site - 0x10000);
    }
    cr_expect_str_eq(text->str, expected, "%s", text->str);
}

Test(isa_references, on_x86_64_are_calls_and_addresses_but_not_comparisons_or_loads)
{
    /* call; lea; mov to a register; mov to the stack; cmp; mov from the target */
    expect_references(X86, "e83b230000488d1534230000bf4023010048c7442408402301003d40230100488b151a230000",
                      "c1 a8 a13 a22 ");
}

Test(isa_references, on_aarch64_an_add_uses_up_its_page)
{
    /* adrp x2, 0x12000; nop; add x2, x2, #0x340; bl 0x12340; add x2, x2, #0x340 */
    expect_references(A64, "020000d01f2003d542000d91cd08009442000d91", "a8 c12 ");
}
