/* The input is two readings of one client, divided by a zero byte. */
#include <math.h>

#include "gpu/counters/drm_fdinfo.h"
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    DrmClient earlier, later;
    double busy[DRM_MAX_ENGINES];
    drm_fdinfo_parse(text->str, &earlier);
    drm_fdinfo_parse(text->str + MIN(strlen(text->str) + 1, size), &later);
    drm_client_advance(&later, &earlier, size % 3 * 500000000, busy);
    g_assert(isnan(later.memory_bytes) || later.memory_bytes >= 0);
    for (unsigned i = 0; i < later.engine_count; i++) {
        g_assert(memchr(later.engines[i].name, '\0', DRM_NAME_SIZE));
        g_assert(isnan(busy[i]) || (busy[i] >= 0 && busy[i] <= 1));
    }
    return 0;
}
