/* Enters one profile's call paths in the times by line. It borrows all that it is created with. */
#pragma once
#include "report/passes/stack_folder.h"
#include "report/views/line_times.h"

typedef struct LinePaths LinePaths;

LinePaths *line_paths_create(LineTimes *times, const Profile *profile, FunctionTable *table, StackFolder *folder);
void line_paths_destroy(LinePaths *paths);

/* `path` holds the Functions that `stack` was folded to, outermost first. */
void line_paths_add(LinePaths *paths, ProfileId stack, const GPtrArray *path, uint64_t ns);

/* The same, faster, for the stacks of samples that have a base (see stack_folder.h): each is noted, and then all their
 * times, by stack id, are added in one walk. */
void line_paths_note(LinePaths *paths, ProfileId stack);
void line_paths_add_noted(LinePaths *paths, const uint64_t *stack_ns);

/* Fills `rows` with the LineTime of each function of `path`. The last is NULL if it is not in the stack, unless the
 * path goes on. */
void line_paths_locate(LinePaths *paths, ProfileId stack, const GPtrArray *path, bool goes_on, GPtrArray *rows);

/* The LineTime of one function of a stack's extension. */
LineTime *line_paths_extension_row(LinePaths *paths, ProfileId stack, guint position);
