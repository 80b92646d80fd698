/* The backlog: batches that wait to be saved, merged into one batch of bounded size. Not thread-safe.
 *
 * Past its limit a backlog gives up the timeline and keeps the totals: the samples of one thread and stack become one
 * heavier sample, and single operations, waits, ranges and phases are dropped. What is left is no larger than the rows
 * that the builder holds. */
#pragma once
#include <stdbool.h>

#include "profile/profile.h"

typedef struct Backlog Backlog;

Backlog *backlog_create(size_t limit_bytes);
void backlog_destroy(Backlog *backlog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Backlog, backlog_destroy)

/* Copies the rows of `batch`, but not their strings. True if samples had to be joined or timeline rows dropped. */
bool backlog_add(Backlog *backlog, const Profile *batch);

/* The waiting rows, borrowed until the next change. A later row replaces an earlier one with its id. Samples and
 * timeline rows are numbered anew, to follow on from those already handed on. */
Profile *backlog_rows(const Backlog *backlog);

/* Hands on the waiting rows, as a batch that the caller owns. */
Profile *backlog_take(Backlog *backlog);

/* Adds the waiting rows, less the timeline, to a profile that holds all the rows handed on. Strings are borrowed. */
void backlog_complete(const Backlog *backlog, Profile *profile);
