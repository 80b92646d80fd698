/* A running process and its descendants, as /proc has them now. gpprof itself is left out. */
#pragma once
#include <glib.h>
#include <stdint.h>

/* Their uint32_t pids, parents first; empty if `pid` has gone. It reads every process of the machine. */
GArray *running_tree_list(uint32_t pid);

typedef struct {
    uint64_t user_ns, system_ns;
} CpuTime;

/* The CPU time of the tree's processes and of the children that they have waited for, in steps of 10 ms. */
CpuTime running_tree_cpu_time(uint32_t pid);
