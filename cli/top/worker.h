/* The process that samples for `gpprof top`.
 *
 * It stands apart so that nothing that holds up the display (Ctrl-Z, Ctrl-S, a full pipe) can hold up the program, and
 * so that all that it has gathered can be dropped by replacing it. */
#pragma once
#include "cli/top/functions.h"
#include "cli/top/options.h"

/* What it sends: one with no functions when it has attached, and one in answer to each byte that it is sent. */
typedef struct {
    bool refused; /* The process may not be looked into, as the list's notice says. */
    bool is_last;
    HotList list;
} WorkerReply;

/* Runs in a new child. It ends with the program, when `socket` closes or is long silent, or when it has grown large. */
G_GNUC_NORETURN void top_worker_run(const TopOptions *options, int socket);
