/* Rebuilds stacks without the runtime's frames. A worker's starts with <OpenMP worker> until it is grafted. */
#pragma once
#include "report/passes/openmp_shape.h"
#include "report/passes/stack_editor.h"

typedef struct {
    ProfileId wait, runtime, worker;
} OpenmpLabelFrames;

typedef struct OpenmpFolder OpenmpFolder;

/* Grafting adds about `max_grafted_stacks` at most. */
OpenmpFolder *openmp_folder_create(Pool *pool, StackEditor *editor, const OpenmpShapes *shapes,
                                   OpenmpLabelFrames labels, uint64_t max_grafted_stacks);

/* `stack` is one that has a shape, or 0. */
ProfileId openmp_folder_stack(const OpenmpFolder *folder, ProfileId stack);

/* The folded stack beneath which a region's work goes. */
ProfileId openmp_folder_site(OpenmpFolder *folder, const OpenmpStay *stay);

/* Moves a worker's folded stack beneath a folded site. Past the limit it stays as it is. */
ProfileId openmp_folder_graft(OpenmpFolder *folder, ProfileId site, ProfileId stack, bool starts_with_task);
