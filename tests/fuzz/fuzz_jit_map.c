#include "symbolizer/jit_map.h"
#include "tests/fuzz/support.h"

static void line_check(void *context, uint64_t start, uint64_t end, const char *name)
{
    const JitMap *map = *(JitMap **)context;
    g_assert(start < end);
    g_assert_cmpstr(jit_map_find(map, start), ==, name);
    g_assert_cmpstr(jit_map_find(map, end - 1), ==, name);
    text_touch(jit_map_find(map, start - 1));
    text_touch(jit_map_find(map, end));
}

/* The first byte says how much of the file comes at a time. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(JitMap) map = NULL;
    map = jit_map_create(line_check, &map);
    for (size_t at = 1; at < size; at += data[0] + 1)
        jit_map_feed(map, (const char *)data + at, MIN(data[0] + 1U, size - at));
    return 0;
}
