/* Made-up runs, for one side of a comparison. */
#pragma once
#include "profile/builder.h"
#include "report/compare/writers.h"
#include "tests/report/made_profile.h"

/* A stretch of code and its time. `path` is "outer;inner", where a frame is NAME or NAME@MODULE. */
typedef struct {
    const char *path;
    unsigned milliseconds;
    const char *hex;          /* Of the innermost frame, as are the next three. */
    const char *inlined_into; /* The function that holds it. */
    const char *signature, *file;
    unsigned address; /* 0 for one of its own. */
} MadeCode;

/* The program's own module is `binary`, built by `producer`; with none, it has no debug information. */
typedef struct {
    const char *binary, *producer;
    ProfileBuilder *builder;
} MadeRun;

MadeRun made_run_start(const char *binary, const char *producer);
void made_run_code(MadeRun *run, MadeCode code);
/* Gives it PC samples if `stalled_percent`, which is of one reason, is not 0. */
void made_run_kernel(MadeRun *run, const char *name, unsigned launches, unsigned milliseconds, unsigned registers,
                     unsigned stalled_percent);
/* Adds `samples` of the run's one event, each worth `period`, at the code that was added last. */
void made_run_events(MadeRun *run, const char *metric, unsigned samples, unsigned period);
void made_run_finish(MadeRun *run, Side *side);

/* One run of those stretches, which end with an empty one. */
void made_run_add(Side *side, const char *binary, const char *producer, const MadeCode *codes);

/* NULL if there is no such row. */
const Match *match_named(const Comparison *comparison, const char *name);

/* What `write` makes of the comparison, 200 columns wide. The caller frees it. */
char *comparison_as(void (*write)(const CompareReport *, FILE *), Comparison *comparison);
