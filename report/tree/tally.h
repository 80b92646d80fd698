/* Enters one profile's time in an analysis: each sample and GPU operation that the filter keeps, under its call path.
 */
#pragma once
#include "report/analysis.h"
#include "report/tree/line_paths.h"

typedef struct Tally {
    Analysis *analysis;
    const Profile *profile;
    StackFolder *folder;
    LinePaths *lines;                    /* NULL unless the analysis has times by line. */
    GPtrArray *path;                     /* Functions, outermost first. */
    bool *kept_processes, *kept_threads; /* By id. */
    TimeRange range;                     /* On the profile's clock. */
    Group **thread_groups;               /* By id, once needed. */
} Tally;

Tally tally_begin(Analysis *analysis, const Profile *profile);
void tally_clear(Tally *tally);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tally, tally_clear)

void tally_host(Tally *tally, MissingTime missing);
void tally_gpu(Tally *tally);
void tally_calls(Tally *tally);

/* For those: */

/* Adds a label's row to `path`, and returns it. */
Function *tally_append_label(Tally *tally, Label label);

bool tally_needs_modules(const Tally *tally);

/* The module that the time of `path`, folded from `stack`, belongs to; NULL unless modules are needed. */
const char *tally_module(const Tally *tally, ProfileId stack);

/* The part of a stretch of the profile's clock that is within the range. */
uint64_t tally_overlap_ns(const Tally *tally, uint64_t start_ns, uint64_t end_ns);

/* Adds self time to a node of the graph, and to its group and rank. `charge` has the time and its row. */
void tally_charge(Tally *tally, CallNode *node, const char *module, ProfileId thread, Charge charge);

/* Adds time to the lines and the instruction of `path`, folded from `stack`, if the analysis has such times. */
void tally_lines(Tally *tally, ProfileId stack, uint64_t ns);

/* The part of that for the instruction, which is in `leaf` or called it. */
void tally_instruction(Tally *tally, ProfileId stack, Function *leaf, uint64_t ns);
