/* What gpprof's small forked processes have in common. */
#pragma once
#include <sys/types.h>

/* In the child: blocks every signal, and leaves only `fd` open, as standard input, beside standard error. It takes
 * `name`, as far as there is room, so that a signal sent to gpprof by name does not find it. */
void helper_process_begin(const char *name, int fd);

/* In gpprof: kills and reaps the child, then closes `fd`. Either may be -1. */
void helper_process_end(pid_t pid, int fd);
