/* The process that samples for `gpprof top`.
 *
 * It stands apart so that nothing that holds up the display (Ctrl-Z, Ctrl-S, a full pipe) can hold up the program. A
 * profile never forgets a row, so at 400,000 rows the worker ends and a new one takes its place. */
#pragma once
#include "cli/top/functions.h"
#include "cli/top/options.h"

/* The worker sends a reply with no functions when it has attached, and one for each byte that it receives. */
typedef struct {
    bool refused; /* The process may not be looked into, as the list's notice says. */
    bool is_last;
    HotList list;
} WorkerReply;

/* Runs in a new child. It ends with the program, when `socket` closes or is long silent, or when it has grown large. */
G_GNUC_NORETURN void top_worker_run(const TopOptions *options, int socket);
