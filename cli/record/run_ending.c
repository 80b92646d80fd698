#include "cli/record/run_ending.h"

#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/message.h"
#include "cli/record/output_name.h"
#include "cli/terminal.h"
#include "profile/file/reader.h"
#include "report/analyser.h"
#include "report/text/writers.h"

enum { WIDTH_WITHOUT_TERMINAL = 132 };

static void print_short_report(Profile *profile)
{
    g_autoptr(Analysis) analysis = analysis_create(SIDES_BOTH);
    analysis->code.own_code = OWN_CODE_IF_MOSTLY_LIBRARIES;
    analysis_add(analysis, profile);
    analysis_finish(analysis);

    /* In one write, so that the reports of parallel runs do not interleave. */
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    fputc('\n', out);
    write_short_text(analysis, terminal_columns(STDERR_FILENO, WIDTH_WITHOUT_TERMINAL), out);
    fputc('\n', out);
    fclose(out);
    fwrite(text, 1, size, stderr);
    free(text);
}

static void print_notices(Recording *recording)
{
    const RunRow *run = profile_builder_run(recording->builder);
    for (ProfileId id = 1; id <= profile_builder_count(recording->builder, TABLE_NOTICE); id++)
        message("%s", ((const NoticeRow *)profile_builder_row(recording->builder, TABLE_NOTICE, id))->text);
    if (run->lost_samples)
        message("%" G_GUINT64_FORMAT " samples were lost", run->lost_samples);
    if (run->lost_gpu_records)
        message("%" G_GUINT64_FORMAT " GPU records were lost", run->lost_gpu_records);
}

static bool has_contents(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_size > 0;
}

/* Reads back what the file holds, so that what is shown now is what `gpprof report` shows later. */
static void tell_results(const RunOutput *output, Recording *recording, const char *path, GError **error)
{
    if (output->rank.number > 0)
        return;
    if (!output->then_report) {
        print_notices(recording);
        return;
    }
    g_autoptr(Profile) profile = recording_has_saved(recording) ? profile_read(path, error) : profile_create();
    if (!profile)
        return;
    recording_add_unsaved(recording, profile);
    print_short_report(profile);
}

/* Saves the whole profile among the temporary files. Returns its path, or NULL. */
static char *rescue(const OutputFile *file, Recording *recording)
{
    g_autofree char *folder = temporary_folder_create_lasting();
    if (!folder)
        return NULL;
    g_autofree char *path = g_build_filename(folder, basename(file->path), NULL);
    if (recording_finish_elsewhere(recording, path))
        return g_steal_pointer(&path);
    rmdir(folder);
    return NULL;
}

static void tell_failure_to_save(const OutputFile *file, const char *copy, const char *reason)
{
    bool has_some = has_contents(file->partial_path);
    if (!has_some)
        output_file_discard(file);
    if (copy)
        message("cannot save the profile: %s: %s; it is in %s on %s instead", file->path, reason, copy,
                g_get_host_name());
    else
        message("cannot save the profile: %s: %s%s%s", file->path, reason,
                has_some ? "; what was saved before is in " : "", has_some ? file->partial_path : "");
}

/* If an earlier job had more ranks, their files become FILE.old too, or the merge would take them in. */
static void retire_further_ranks(const RunOutput *output)
{
    Rank further = output->rank;
    for (further.number = further.job_size;; further.number++) {
        g_autofree char *path = output_name_expand(output->name, further);
        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || !output_file_retire(path))
            break;
    }
    if (further.number > further.job_size)
        message("an earlier job had %u ranks; the files of its last %u now end in .old", further.number,
                further.number - further.job_size);
}

static void tell_next_command(const RunOutput *output)
{
    if (output->rank.in_job) {
        g_autofree char *pattern = output_name_pattern(output->name, output->rank);
        message("that was rank 0 alone; to merge all ranks%s, run: gpprof report %s",
                output_name_is_reused(output->name) ? "" : " (and any earlier job whose files match)", pattern);
    } else if (g_str_equal(output->file.path, DEFAULT_PROFILE)) {
        message("for the full report, run: gpprof report");
    } else {
        g_autofree char *quoted = g_shell_quote(output->file.path);
        message("for the full report, run: gpprof report %s", quoted);
    }
}

/* A shell says "core dumped" only of its own child. SIGTERM, SIGINT and SIGHUP are how launchers end their ranks. */
static void tell_crash(const RunOutput *output, int wait_status)
{
    int number = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    bool crashed = number && number != SIGTERM && number != SIGINT && number != SIGHUP;
    if (crashed && output->rank.number > 0)
        message("rank %u was killed by signal %d (%s)%s%s%s", output->rank.number, number, strsignal(number),
                WCOREDUMP(wait_status) ? " and dumped core" : "", output->file.path ? "; its profile is " : "",
                output->file.path ? output->file.path : "");
    else if (crashed && WCOREDUMP(wait_status))
        message("the program dumped core");
}

bool run_ending_save_and_report(const RunOutput *output, Recording *recording, int wait_status)
{
    const OutputFile *file = &output->file;
    g_autoptr(GError) save_error = NULL, read_error = NULL;
    bool saved = recording_finish(recording, &save_error);
    g_autofree char *copy = saved || !file->path ? NULL : rescue(file, recording);
    /* The file is read before it is renamed, since another run in this folder could then replace it. */
    tell_results(output, recording, copy ? copy : file->partial_path, &read_error);
    if (!file->path) {
        if (output->not_saved)
            message("the profile was not saved (%s); name another file with -o", output->not_saved->message);
    } else if (!saved) {
        tell_failure_to_save(file, copy, save_error->message);
        return false;
    } else if (!output_file_publish(file, &save_error)) {
        message("%s", save_error->message);
        return false;
    }
    tell_crash(output, wait_status);
    if (read_error)
        message("%s", read_error->message);
    if (!file->path || output->rank.number > 0)
        return !read_error;
    if (output->rank.job_size && output_name_is_reused(output->name))
        retire_further_ranks(output);
    if (!read_error && output->then_report)
        tell_next_command(output);
    return !read_error;
}
