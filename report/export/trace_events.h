/* What an analysis keeps, laid out in time. Names are not final until the last profile, so events wait in a temporary
 * file, and memory follows the largest profile and not their number. */
#pragma once
#include <stdio.h>

#include "report/analysis.h"
#include "report/export/tracks.h"

typedef enum { EVENT_STACK, EVENT_RANGE, EVENT_WAIT, EVENT_OPERATION, EVENT_OMITTED } EventKind;

typedef struct {
    EventKind kind;
    const Track *track;
    TimeWindow time;
    const CallNode *node;   /* Of a stack or an operation. */
    const char *name;       /* Of a range or a wait. */
    const Function *caller; /* Of a wait or an operation. */

    /* Of an operation: */
    const ShapeRow *shape; /* Its text is fit to show. */
    uint64_t bytes;
    const Track *launch_track; /* NULL if its launch is not known, or out of range. */
    uint64_t launch_ns;
    bool is_kernel, in_graph;
    bool first_of_launch; /* One launch may begin many. */

    uint64_t omitted_count, omitted_ns; /* Of the operations that a thinned timeline lacks in this time. */
} TraceEvent;

typedef struct {
    const Analysis *analysis;
    Tracks *tracks;
    uint64_t timeless_ns;                    /* Shown in reports, but with no place in time, as <unsampled> is. */
    uint64_t operations, missing_operations; /* Of whole profiles. */
    bool may_lack_slices;                    /* Waits or ranges. */

    /* private */
    FILE *spool;
    int spool_error;
    GPtrArray *shapes;
    GArray *samples;
    GHashTable *launch_paths;
} TraceEvents;

/* It becomes the watcher of `analysis`, which must have no profile yet. They must come with their timelines. */
TraceEvents *trace_events_create(Analysis *analysis);
void trace_events_destroy(TraceEvents *events);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraceEvents, trace_events_destroy)

void trace_events_add(TraceEvents *events, const TraceEvent *event);

/* After the last profile. It fails if the events could not be kept. */
bool trace_events_finish(TraceEvents *events, GError **error);

/* Then each event in turn; false after the last. The stacks of a track are adjacent, and in order. */
bool trace_events_next(TraceEvents *events, TraceEvent *event);

/* A sentence that says how much is missing, or NULL if the timeline is whole. The caller frees it. */
char *trace_events_describe_thinning(const TraceEvents *events);
