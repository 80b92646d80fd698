/* A running process and its descendants, as /proc has them now. gpprof itself is left out. */
#pragma once
#include <glib.h>

#include "sampler/process/usage.h"

/* Their uint32_t pids, parents first; empty if `pid` has gone. It reads every process of the machine. */
GArray *running_tree_list(uint32_t pid);

/* The sum over the tree's processes and the children that they have waited for. */
Usage running_tree_usage(uint32_t pid);
