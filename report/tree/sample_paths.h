/* The call paths of one profile's host samples: what the filter says of each, and its node in the call graph.
 *
 * Most stacks only extend their caller's path, so the work follows the number of stack rows and not their depth. */
#pragma once
#include "report/tree/tally.h"

typedef struct {
    bool kept : 1; /* By the filter's functions, ranges and modules, and by the sides that are shown. */
    bool spinning : 1;
    bool in_helper_thread : 1;
    bool idle_helper : 1; /* A GPU runtime's or agent's own thread asleep, which would drown the program's. */
} PathFacts;

typedef struct SamplePaths SamplePaths;

SamplePaths *sample_paths_create(Tally *tally);
void sample_paths_destroy(SamplePaths *paths);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SamplePaths, sample_paths_destroy)

/* A number below sample_paths_count, which samples with the same stack and path share. For one that extends its
 * base, it is the id of its stack. */
size_t sample_paths_number(const SamplePaths *paths, const SampleRow *sample);
size_t sample_paths_count(const SamplePaths *paths);

/* Whether the sample's path is that of its stack's base with the extension added; see stack_folder.h. */
bool sample_extends_base(const Tally *tally, const SampleRow *sample);

/* These change the tally's path. */

PathFacts sample_paths_judge(SamplePaths *paths, const SampleRow *sample);
/* Enters the path in the graph. */
CallNode *sample_paths_node(SamplePaths *paths, const SampleRow *sample);
/* Makes the tally's path that of `sample`. */
void sample_paths_fold(SamplePaths *paths, const SampleRow *sample);

/* Once the sample is judged: as tally_module. */
const char *sample_paths_module(const SamplePaths *paths, const SampleRow *sample);
