#include "cli/report/gmon.h"

#include <errno.h>

#include "symbolizer/gmon/match.h"
#include "symbolizer/gmon/profile.h"

enum { MAX_GMON_BYTES = 1 << 30 };

/* The error is a phrase. */
static bool add_file(GmonRecords *records, const char *path, const ObjectFile *program, time_t *oldest, GError **error)
{
    struct stat status;
    const char *fault = stat(path, &status) != 0          ? g_strerror(errno)
                        : !S_ISREG(status.st_mode)        ? "it is not a regular file"
                        : status.st_size > MAX_GMON_BYTES ? "it is larger than 1 GB"
                                                          : NULL;
    if (fault) {
        g_set_error_literal(error, GMON_ERROR, 0, fault);
        return false;
    }
    *oldest = MIN(*oldest, status.st_mtime);
    g_autofree char *bytes = NULL;
    gsize size;
    size_t address_size = program->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
    guint first_arc = records->arcs->len;
    return g_file_get_contents(path, &bytes, &size, error) &&
           gmon_records_add(records, (const uint8_t *)bytes, size, address_size, error) &&
           gmon_check_program(records, first_arc, program, error);
}

Profile *report_gmon_read(char **paths, GError **error)
{
    static char *default_paths[] = {DEFAULT_GMON, NULL};
    char **files = paths[1] ? paths + 1 : default_paths;
    if (!paths[1] && !g_file_test(DEFAULT_GMON, G_FILE_TEST_EXISTS)) {
        g_set_error(error, GMON_ERROR, 0,
                    "%s is a program, not a gpprof profile, and there is no " DEFAULT_GMON
                    " to go with it; to profile it, run: gpprof %s",
                    paths[0], paths[0]);
        return NULL;
    }
    g_autoptr(ObjectFile) program = object_file_open(paths[0]);
    if (!program || object_file_is_truncated(program)) {
        g_set_error(error, GMON_ERROR, 0, "cannot read %s: it is a truncated or damaged program", paths[0]);
        return NULL;
    }

    g_auto(GmonRecords) records = gmon_records_create();
    time_t oldest = program->status.st_mtime;
    for (char **file = files; *file; file++) {
        if (!add_file(&records, *file, program, &oldest, error)) {
            g_prefix_error(error, "cannot read %s as gprof's profile of %s: ", *file, paths[0]);
            return NULL;
        }
    }
    g_autofree char *command =
        files[1] ? g_strdup_printf("%s with %s and %u more", paths[0], files[0], g_strv_length(files) - 1)
                 : g_strdup_printf("%s with %s", paths[0], files[0]);
    return gmon_profile_create(&records, program, command, oldest);
}
