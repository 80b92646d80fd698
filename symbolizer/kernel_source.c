#include "symbolizer/kernel_source.h"

#include <glob.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "symbolizer/source_files.h"

struct KernelSource {
    char *text, *name;
};

KernelSource *kernel_source_create(GBytes *text)
{
    KernelSource *source = g_new0(KernelSource, 1);
    if (text && g_bytes_get_size(text))
        source->text = g_strndup(g_bytes_get_data(text, NULL), g_bytes_get_size(text));
    /* A #line directive renumbers the lines, so they no longer match the text. */
    if (source->text &&
        g_regex_match_simple("^[ \t]*#[ \t]*(line|[0-9])", source->text, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
        g_clear_pointer(&source->text, g_free);
    return source;
}

void kernel_source_destroy(KernelSource *source)
{
    if (!source)
        return;
    g_free(source->text);
    g_free(source->name);
    g_free(source);
}

static bool holds(const char *path, const char *text)
{
    struct stat status;
    g_autofree char *contents = NULL;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && (size_t)status.st_size == strlen(text) &&
           g_file_get_contents(path, &contents, NULL, NULL) && g_str_equal(contents, text);
}

static char *find_name(const char *text)
{
    glob_t found = {0};
    char *name = NULL;
    glob("{*.cl,*/*.cl}", GLOB_BRACE, NULL, &found);
    for (size_t i = 0; !name && i < found.gl_pathc; i++)
        if (holds(found.gl_pathv[i], text))
            name = g_canonicalize_filename(found.gl_pathv[i], NULL);
    globfree(&found);
    g_autofree char *checksum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return name ? name : g_strdup_printf(STRING_SOURCE_PREFIX "%.6s>", checksum);
}

static const char *renamed(KernelSource *source, const char *file)
{
    if (!source->text || !file ||
        !(g_pattern_match_simple("*/tempfile_??????.cl", file) || g_pattern_match_simple("tempfile_??????.cl", file)))
        return file;
    if (!source->name)
        source->name = find_name(source->text);
    return source->name;
}

void kernel_source_rename(KernelSource *source, CodeLocation *location)
{
    location->file = renamed(source, location->file);
    location->function_file = renamed(source, location->function_file);
}

void kernel_source_keep_line(const KernelSource *source, ProfileBuilder *builder, ProfileId file, uint32_t line)
{
    if (file &&
        g_strcmp0(((const SourceRow *)profile_builder_row(builder, TABLE_SOURCE, file))->path, source->name) == 0)
        source_file_keep_line_of_text(builder, file, line, source->text);
    else
        source_file_keep_line(builder, file, line);
}
