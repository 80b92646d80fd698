#include "tests/symbolizer/fixture.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

char *program_path(const char *program)
{
    return g_canonicalize_filename(program, PROGRAMS_BUILT);
}

Binary *binary_open(const char *program)
{
    Binary *binary = g_new0(Binary, 1);
    binary->path = program_path(program);
    binary->fd = open(binary->path, O_RDONLY | O_CLOEXEC);
    cr_assert_geq(binary->fd, 0, "cannot open %s", binary->path);
    binary->names = elf_names_open(binary->fd, binary->path, "module", DETAIL_DEBUG_INFORMATION);
    binary->chain = g_array_new(FALSE, FALSE, sizeof(CodeLocation));
    return binary;
}

void binary_close(Binary *binary)
{
    elf_names_destroy(binary->names);
    close(binary->fd);
    g_array_unref(binary->chain);
    g_free(binary->path);
    g_free(binary);
}

const CodeLocation *binary_describe(Binary *binary, uint64_t address)
{
    g_array_set_size(binary->chain, 0);
    elf_names_describe(binary->names, address, binary->chain);
    if (binary->chain->len == 0)
        cr_assert_fail("%s has no location at %lx", binary->path, address);
    return (const CodeLocation *)binary->chain->data;
}

const char *binary_name_at(Binary *binary, uint64_t address)
{
    const CodeLocation *chain = binary_describe(binary, address);
    return chain[binary->chain->len - 1].name;
}

char *tool_run(const char *tool, const char *program)
{
    g_autofree char *path = program_path(program);
    g_autofree char *quoted = g_shell_quote(path);
    g_autofree char *command = g_strconcat(tool, " ", quoted, NULL);
    char *output = NULL;
    int status = 0;
    cr_assert(g_spawn_command_line_sync(command, &output, NULL, &status, NULL) && status == 0, "%s failed", command);
    return output;
}

char *program_build_id(const char *program)
{
    g_autofree char *notes = tool_run("readelf -n", program);
    const char *label = strstr(notes, "Build ID: ");
    cr_assert_not_null(label);
    const char *id = label + strlen("Build ID: ");
    return g_strndup(id, strcspn(id, "\n"));
}

uint64_t tool_find_address(const char *tool, const char *program, const char *ending)
{
    g_autofree char *output = tool_run(tool, program);
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    for (char **line = lines; *line; line++)
        if (g_str_has_suffix(*line, ending))
            return g_ascii_strtoull(*line, NULL, 16);
    cr_assert_fail("%s shows no %s in %s", tool, ending, program);
    return 0;
}

static void probe_clear(void *element)
{
    Probe *probe = element;
    g_free(probe->file);
    g_free(probe->name);
}

GArray *probes_collect(const char *program)
{
    GArray *probes = g_array_new(FALSE, FALSE, sizeof(Probe));
    g_array_set_clear_func(probes, probe_clear);
    g_autofree char *output = tool_run("", program);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(output), "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, "\t", -1);
        cr_assert_eq(g_strv_length(fields), 4);
        Probe probe = {.address = g_ascii_strtoull(fields[0], NULL, 16),
                       .file = g_canonicalize_filename(fields[1], PROGRAMS_BUILT),
                       .line = g_ascii_strtoull(fields[2], NULL, 10),
                       .name = g_strdup(fields[3])};
        g_array_append_val(probes, probe);
    }
    cr_assert_gt(probes->len, 0);
    return probes;
}

uint64_t probes_find(const GArray *probes, const char *name)
{
    for (guint i = 0; i < probes->len; i++)
        if (g_str_equal(g_array_index(probes, Probe, i).name, name))
            return g_array_index(probes, Probe, i).address;
    cr_assert_fail("no probe in %s", name);
    return 0;
}

char *scratch_create(void)
{
    char *directory = g_dir_make_tmp("gpprof-names-XXXXXX", NULL);
    cr_assert_not_null(directory);
    return directory;
}

char *scratch_copy(const char *directory, const char *program, const char *name)
{
    g_autofree char *source = program_path(program);
    char *copy = g_build_filename(directory, name, NULL);
    g_autofree char *parent = g_path_get_dirname(copy);
    g_autofree char *bytes = NULL;
    gsize size = 0;
    cr_assert(g_file_get_contents(source, &bytes, &size, NULL));
    cr_assert_eq(g_mkdir_with_parents(parent, 0700), 0);
    cr_assert(g_file_set_contents_full(copy, bytes, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return copy;
}

static int entry_remove(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int type,
                        G_GNUC_UNUSED struct FTW *position)
{
    return remove(path);
}

void scratch_remove(const char *directory)
{
    cr_expect_eq(nftw(directory, entry_remove, 4, FTW_DEPTH | FTW_PHYS), 0);
}
