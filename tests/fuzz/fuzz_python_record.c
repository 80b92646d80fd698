#include "symbolizer/python/calls.h"
#include "tests/fuzz/support.h"

/* The record is read twice, since descriptions stay. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(ProfileBuilder) builder = profile_builder_create();
    g_autoptr(AddressMap) map = address_map_create();
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(PythonCall));
    g_autofree void *aligned = g_memdup2(data, size);
    Namer *namer = namer_create();
    PythonCodes *codes = python_codes_create(builder, namer);
    bool is_whole = python_codes_read(codes, map, aligned, size, calls);
    guint count = calls->len;
    g_assert(python_codes_read(codes, map, aligned, size, calls) == is_whole && calls->len == count);
    python_codes_destroy(codes);
    namer_destroy(namer);
    return 0;
}
