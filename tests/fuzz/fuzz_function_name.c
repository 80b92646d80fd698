#include "base/system/nursery.h"
#include "symbolizer/names/cpp_spelling.h"
#include "symbolizer/names/function_name.h"
#include "symbolizer/names/rust_spelling.h"
#include "tests/fuzz/support.h"

/* libiberty has faults of its own, and gives no coverage. */
int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
    nursery_start(NULL);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *symbol = g_strndup((const char *)data, size);
    FunctionName name = function_name_from_symbol(symbol);
    g_assert(name.name && (name.name[0] || !symbol[0]));
    function_name_clear(&name);
    /* Debug information hands over names that no demangler would write. */
    g_free(cpp_spell_name(symbol));
    g_free(cpp_spell_signature(symbol));
    g_free(rust_spell_name(symbol));
    return 0;
}
