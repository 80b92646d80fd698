#include "profile/run_facts.h"

#include <stdbool.h>
#include <sys/utsname.h>

#include "base/system/processor_name.h"
#include "base/system/rank.h"

static char *quote_command(char **argv)
{
    GString *command = g_string_new(NULL);
    for (char **word = argv; *word; word++) {
        bool plain = **word && !(*word)[strspn(*word, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+=./:,@%")];
        g_autofree char *quoted = plain ? g_strdup(*word) : g_shell_quote(*word);
        g_string_append_printf(command, "%s%s", word == argv ? "" : " ", quoted);
    }
    return g_string_free(command, FALSE);
}

void run_facts_record(ProfileBuilder *builder, const char *version, char **argv, const char *folder)
{
    struct utsname machine = {0};
    uname(&machine);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format_iso8601(now);
    g_autofree char *command = quote_command(argv);
    g_autofree char *directory = folder ? g_strdup(folder) : g_get_current_dir();
    g_autofree char *system = g_strjoin(" ", machine.sysname, machine.release, machine.machine, NULL);
    g_autofree char *processor = processor_name();

    Rank rank = rank_from_environment();
    g_autofree char *rank_number = rank.in_job ? g_strdup_printf("%u", rank.number) : NULL;

    RunRow *run = profile_builder_run(builder);
    run->gpprof_version = version;
    run->command = profile_builder_string(builder, command);
    run->directory = profile_builder_string(builder, directory);
    run->date = profile_builder_string(builder, date);
    run->rank = profile_builder_string(builder, rank_number);
    run->ranks = rank.job_size;
    run->host_name = profile_builder_string(builder, machine.nodename);
    run->system = profile_builder_string(builder, system);
    run->processor = profile_builder_string(builder, processor);
    run->cpus = g_get_num_processors();
}
