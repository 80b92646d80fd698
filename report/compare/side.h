/* One side of a comparison: what its runs took, in all and by function. Its text is fit to show. */
#pragma once
#include "base/isa/work.h"
#include "report/analysis.h"
#include "report/compare/conditions.h"
#include "report/compare/path_tree.h"

typedef enum { TIME_WALL, TIME_CPU, TIME_GPU, TIME_COUNT } TimeKind;

typedef enum {
    ROW_FUNCTION,
    ROW_NAMELESS,   /* Known only by its offset in a module. */
    ROW_MATH,       /* A math function in all its forms, with what it calls. */
    ROW_OTHER_MATH, /* Code of a math library that is under no such name. */
    ROW_LABEL,
    ROW_BLOCKED,
    ROW_GPU,
} RowKind;

/* What the samples in a function show, summed over the runs. */
typedef struct {
    double seconds, inlined_seconds;
    double width_seconds[WIDTH_COUNT]; /* Of the samples whose instruction is known. */
    uint64_t samples, decoded_samples;
} CodeEvidence;

typedef struct {
    RowKind kind;
    char *name, *signature, *file, *module;
    char *build_id, *producer; /* NULL if not known. */
    bool has_lines;
    GArray *seconds; /* double: self time by run. Runs past its end had none. */

    CodeEvidence evidence;
    char *inlined_into; /* At its hottest inlined instruction. */
    double hottest_inlined_seconds;

    uint64_t launches; /* In all runs. */
    ShapeRow shape;
    GPtrArray *stalls; /* As in stall_list.h. */
    SampleYield yield;
} SideRow;

typedef struct {
    char *label;
    bool is_live; /* Run for this comparison, in turns with the other live sides. */
    unsigned runs;
    GArray *seconds[TIME_COUNT]; /* double, by run */
    uint64_t samples;
    double sampled_seconds;
    GPtrArray *rows;
    PathTree *paths; /* Of SideRows, summed over the runs. NULL unless it is set, and so given, before the first. */
    GPtrArray *notices;
    Conditions conditions;
    GPtrArray *outputs; /* OutputHistory, in the same order on each live side. */

    GHashTable *rows_by_identity;
} Side;

Side *side_create(const char *label, bool is_live);
void side_destroy(Side *side);

/* These keep no pointer into `profile`, and may change it as analysis_add does. A warm-up gives only stalls and
 * notices. */
void side_add_run(Side *side, Profile *profile);
void side_add_warm_up(Side *side, Profile *profile);
