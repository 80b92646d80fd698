/* An idle process that tidies up if gpprof is killed: it makes the partial profile readable, removes the temporary
 * folder, and ends. It has its own session, since launchers and timeout(1) kill a whole process group. */
#pragma once
#include "base/system/rank.h"
#include "profile/file/output_file.h"

typedef struct {
    pid_t pid;
    int lifeline;
} Janitor;

/* gpprof must have no other threads. A run does without a janitor that cannot start. A rank's profile is published as
 * it stands, or the merge would miss it or take an earlier job's. */
Janitor janitor_start(const OutputFile *file, Rank rank);

void janitor_dismiss(Janitor *janitor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Janitor, janitor_dismiss)
