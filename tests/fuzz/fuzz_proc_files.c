#include "base/system/proc_files.h"
#include "sampler/sink/proc_maps.h"
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ProcMapping mapping;
    if (proc_parse_mapping((const char *)data, size, &mapping)) {
        g_assert(mapping.start < mapping.end);
        text_touch(mapping.path);
        g_free(mapping.path);
    }
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    ProcStat stat;
    if (proc_parse_stat(text->str, &stat))
        g_assert(memchr(stat.name, '\0', sizeof stat.name));
    proc_field(text, "TracerPid", 10);
    return 0;
}
