/* The division of the CPU time among threads and processes. */
#pragma once
#include <stdbool.h>

#include "profile/profile.h"

/* Only threads that were sampled in the program's own code count: not a shell that waits, nor CUDA's helpers. */
typedef struct {
    uint64_t threads, processes;
    uint64_t all_ns, busiest_ns;
    uint64_t most_at_once, summed_most_at_once; /* The greatest of any profile, and the sum over profiles. */
} ThreadUse;

/* `thread_ns` is by thread id. With `many_unsampled`, threads with no sample count among those that run at once. */
void thread_use_add(ThreadUse *use, const Profile *profile, const uint64_t *thread_ns, bool many_unsampled);
