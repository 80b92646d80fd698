/* The start and end of gpprof's small forked helpers: the nursery, its workers and the signal witness. */
#pragma once
#include <stdbool.h>
#include <sys/types.h>

/* False under a ulimit -u or -n so low that a helper which the run can do without should not be started. */
bool helper_process_has_room(void);

/* In the child: blocks every signal, and leaves only `fd` open, as standard input, beside standard error. The child
 * takes `name`, as far as there is room, so that a signal sent to gpprof by name misses the child. */
void helper_process_begin(const char *name, int fd);

/* In gpprof: kills and reaps the child, then closes `fd`. Either may be -1. */
void helper_process_end(pid_t pid, int fd);
