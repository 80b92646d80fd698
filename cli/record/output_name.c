#include "cli/record/output_name.h"

#include <glib.h>
#include <unistd.h>

static bool has_field(const char *name, char letter)
{
    for (const char *at = name; (at = strchr(at, '%')) && at[1]; at += 2)
        if (at[1] == letter)
            return true;
    return false;
}

static char *with_rank_field(const char *name, Rank rank)
{
    /* Pids repeat between hosts. A folder is left as it is, to be refused. */
    const char *base = basename(name), *extension = strrchr(base, '.');
    if (!rank.in_job || has_field(name, 'r') || (has_field(name, 'p') && has_field(name, 'h')) ||
        g_file_test(name, G_FILE_TEST_IS_DIR))
        return g_strdup(name);
    if (!extension || extension == base)
        extension = strchr(base, '\0');
    return g_strdup_printf("%.*s.%%r%s", (int)(extension - name), name, extension);
}

static char *expand(const char *name, Rank rank, bool for_shell)
{
    g_autofree char *fields = with_rank_field(name, rank);
    GString *result = g_string_new(for_shell && name[0] == '-' ? "./" : "");
    for (const char *at = fields; *at; at++) {
        char field = at[0] == '%' && at[1] && strchr("rph%", at[1]) ? *++at : '\0';
        if (!field || field == '%') {
            if (for_shell && g_ascii_isprint(*at) && !g_ascii_isalnum(*at) && !strchr("_-+=./:,@%", *at))
                g_string_append_c(result, '\\');
            g_string_append_c(result, *at);
        } else if (for_shell) {
            g_string_append_c(result, '*');
        } else if (field == 'h') {
            g_string_append(result, g_get_host_name());
        } else {
            g_string_append_printf(result, "%u", field == 'r' ? rank.number : (unsigned)getpid());
        }
    }
    return g_string_free(result, FALSE);
}

char *output_name_expand(const char *name, Rank rank)
{
    return expand(name, rank, false);
}

char *output_name_pattern(const char *name, Rank rank)
{
    return expand(name, rank, true);
}

bool output_name_is_reused(const char *name)
{
    return !has_field(name, 'p') && !has_field(name, 'h');
}
