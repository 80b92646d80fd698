#include "gpu/join/attachment.h"

static char *path_of(const char *stem, uint64_t key)
{
    return g_strdup_printf("%s.%" G_GINT64_MODIFIER "x", stem, key);
}

GBytes *attachment_read(const char *stem, uint64_t key)
{
    g_autofree char *path = path_of(stem, key);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

bool attachment_write(const char *stem, uint64_t key, GBytes *bytes)
{
    g_autofree char *path = path_of(stem, key);
    return g_file_set_contents(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL);
}
