#include "cli/record/janitor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system/helper_process.h"
#include "cli/message.h"

static void settle_profile(const OutputFile *file, Rank rank)
{
    if (!profile_writer_recover(file->partial_path)) {
        output_file_discard(file);
        if (rank.in_job)
            output_file_retire(file->path);
    } else if (rank.in_job) {
        output_file_publish(file, NULL);
    } else if (access(file->partial_path, F_OK) == 0) {
        message("ended early; the profile so far is in %s", file->partial_path);
    }
}

static G_GNUC_NORETURN void tidy_up_after_gpprof(int lifeline, const OutputFile *file, Rank rank)
{
    setsid();
    helper_process_begin("janitor", lifeline);
    /* Standard error stays open, so whoever waits for it to close finds the work done. */
    char nothing;
    if (TEMP_FAILURE_RETRY(read(STDIN_FILENO, &nothing, 1)) == 0) {
        temporary_folder_remove();
        if (file->path)
            settle_profile(file, rank);
    }
    _exit(0);
}

Janitor janitor_start(const OutputFile *file, Rank rank)
{
    int ends[2];
    if (!helper_process_has_room() || pipe2(ends, O_CLOEXEC) != 0)
        return (Janitor){-1, -1};
    pid_t pid = fork();
    if (pid == 0)
        tidy_up_after_gpprof(ends[0], file, rank);
    close(ends[0]);
    return (Janitor){pid, ends[1]};
}

void janitor_dismiss(Janitor *janitor)
{
    helper_process_end(janitor->pid, janitor->lifeline);
    *janitor = (Janitor){-1, -1};
}
