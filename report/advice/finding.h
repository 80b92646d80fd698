/* A finding: one thing that would shorten the wall time, on the GPU or on the host. */
#pragma once
#include "report/gpu/launch_sites.h"

/* What a finding's seconds are taken from. */
enum {
    FROM_OWN_CODE = 1,
    FROM_LIBRARIES = 2,
    FROM_KERNEL = 4,
    FROM_WAITING = 8, /* For another thread or rank, or for a CPU. */
    FROM_HOST_WORK = FROM_OWN_CODE | FROM_LIBRARIES | FROM_KERNEL | FROM_WAITING,
    FROM_EMPTY_WAITS = 16, /* In blocking GPU calls, with no device at work. */
    FROM_GAPS = FROM_HOST_WORK | FROM_EMPTY_WAITS,
    FROM_OPERATIONS = 32,
};

/* Its text is fit to show. */
typedef struct {
    const char *kind;
    uint64_t ns; /* The most wall time that the remedy could save. */
    char *title, *evidence, *remedy;
    SourceLocation at;
    unsigned sources;
    const void *subject; /* If set, the one loop or lock whose seconds it counts. It is only compared. */
} Finding;

/* A list that owns its findings. */
GPtrArray *findings_create(Pool *pool);

/* The caller sets the title, evidence and remedy, which the finding then owns. */
Finding *findings_add(GPtrArray *findings, const char *kind, uint64_t ns, SourceLocation at, unsigned sources);

/* Sorts them, largest first, and drops those past the most that a report has. */
void findings_finish(GPtrArray *findings);

/* The findings of both lists, borrowed, largest first. Either list may be NULL. */
GPtrArray *findings_merge(Pool *pool, const GPtrArray *one, const GPtrArray *other);

/* Whether two different findings may count some of the same seconds. */
bool findings_overlap(const Finding *one, const Finding *other);
