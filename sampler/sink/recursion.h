/* The folding of call paths that pass through a function more than once. Not thread-safe.
 *
 * The total time of a function, a line or an arc counts a sample once, however often it occurs in the sample's path. So
 * all paths that have the same ends and make the same calls give the same times, and one of them can stand for the
 * rest. */
#pragma once
#include <stdbool.h>

#include "profile/profile.h"

typedef struct {
    ProfileId frame;
    uint64_t function; /* Frames with the same `function` can take each other's place beneath a call. */
} PathFrame;

typedef struct Recursion Recursion;

Recursion *recursion_create(void);
void recursion_destroy(Recursion *recursion);

/* Replaces `folded` with a path that has the ends and the calls of `path`, and is no longer. Within a recursion its
 * calls are in a fixed order, whatever their order in `path`. Both arrays hold PathFrames, outermost first. Returns
 * whether there was a recursion. */
bool recursion_fold(Recursion *recursion, const GArray *path, GArray *folded);
