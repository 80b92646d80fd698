#include "symbolizer/cubin/line_header.h"

typedef struct {
    const char *directory, *name;
    char *path; /* The directory and name, joined on first use. */
} SourceFile;

static void source_file_clear(gpointer file)
{
    g_free(((SourceFile *)file)->path);
}

static void files_read(ByteReader *fields, GArray *files)
{
    g_autoptr(GPtrArray) directories = g_ptr_array_new();
    g_ptr_array_add(directories, ""); /* Number 0 is the compiler's working directory, which a cubin does not name. */
    for (const char *directory; *(directory = byte_reader_string(fields));)
        g_ptr_array_add(directories, (gpointer)directory);

    for (const char *name; *(name = byte_reader_string(fields));) {
        uint64_t directory = byte_reader_uleb128(fields);
        byte_reader_uleb128(fields); /* Modification time. */
        byte_reader_uleb128(fields); /* Size. */
        if (directory >= directories->len) {
            byte_reader_fail(fields);
            return;
        }
        SourceFile file = {.directory = g_path_is_absolute(name) ? "" : directories->pdata[directory], .name = name};
        g_array_append_val(files, file);
    }
}

CubinLineHeader *cubin_line_header_read(ByteReader *section)
{
    LineHeader standard;
    if (!line_header_read(section, &standard) || standard.version > 4)
        return NULL;
    ByteReader fields = standard.names;

    CubinLineHeader *header = g_new0(CubinLineHeader, 1);
    header->standard = standard;
    header->files = g_array_new(FALSE, FALSE, sizeof(SourceFile));
    g_array_set_clear_func(header->files, source_file_clear);
    files_read(&fields, header->files);

    header->has_names_offset = fields.left > 0;
    if (header->has_names_offset)
        header->names_offset = byte_reader_unsigned(&fields, 4);

    if (fields.failed)
        g_clear_pointer(&header, cubin_line_header_destroy);
    return header;
}

void cubin_line_header_destroy(CubinLineHeader *header)
{
    if (!header)
        return;
    g_array_unref(header->files);
    g_free(header);
}

const char *cubin_line_header_path(CubinLineHeader *header, uint64_t number)
{
    if (number == 0 || number > header->files->len)
        return NULL;
    SourceFile *file = &g_array_index(header->files, SourceFile, number - 1);
    if (!file->path)
        file->path = g_build_filename(file->directory, file->name, NULL);
    return file->path;
}
