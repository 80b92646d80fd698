/* Shortens call paths that pass through a function more than once. Not thread-safe.
 *
 * A total time, of a function, a line or an arc, counts a sample once if its path has that anywhere. So any path
 * between the same ends that makes the same calls gives the same times, and one such can stand for them all. */
#pragma once
#include <stdbool.h>

#include "profile/profile.h"

typedef struct {
    ProfileId frame;
    uint64_t function; /* Frames that have the same can take each other's place beneath a call. */
} PathFrame;

typedef struct Recursion Recursion;

Recursion *recursion_create(void);
void recursion_destroy(Recursion *recursion);

/* Replaces `folded` with a path that has the ends and the calls of `path`, and is no longer. Within a recursion they
 * are in an order that does not depend on theirs. Both hold PathFrames, outermost first. Returns whether there was a
 * recursion. */
bool recursion_fold(Recursion *recursion, const GArray *path, GArray *folded);
