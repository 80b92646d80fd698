#include "report/export/trace_events.h"

#include <errno.h>
#include <glib/gstdio.h>

#include "base/word_table.h"
#include "report/export/trace_slices.h"
#include "report/tree/tally.h"

/* Ticks jitter, so a gap of fewer periods than this between samples is closed, up to a limit. */
enum { JITTER_PERIODS = 2, MAX_JITTER_NS = 10000000 };

/* As gpprof(5) says of the tables of waits and ranges, which have no totals to check them against. */
enum { WHOLE_TIMELINE_ROWS = 100000 };

typedef struct {
    const CallNode *node;
    ProfileId thread;
    TimeWindow time;
} PlacedSample;

void trace_events_add(TraceEvents *events, const TraceEvent *event)
{
    if (!events->spool_error && fwrite(event, sizeof *event, 1, events->spool) != 1)
        events->spool_error = errno;
}

static void on_charge(void *data, Tally *tally, const Charge *charge)
{
    TraceEvents *events = data;
    const SampleRow *sample = charge->sample;
    if (sample) {
        /* A tick ends the CPU time that it stands for. */
        uint64_t before_ns = sample->flags & SAMPLE_BLOCKED ? sample->weight_ns / 2 : sample->weight_ns;
        uint64_t first_ns =
            MAX(tally->range.from_ns, ((const RunRow *)profile_row(tally->profile, TABLE_RUN, 1))->start_ns);
        uint64_t start_ns = MAX(sample->time_ns - MIN(before_ns, sample->time_ns), first_ns);
        PlacedSample placed = {charge->node, sample->thread, {start_ns, start_ns + charge->ns}};
        g_array_append_val(events->samples, placed);
    } else if (charge->total) {
        trace_slices_keep_path(events, charge->total, charge->node);
    } else {
        events->timeless_ns += charge->ns;
    }
}

static int compare_samples(gconstpointer a, gconstpointer b)
{
    const PlacedSample *left = a, *right = b;
    if (left->thread != right->thread)
        return left->thread < right->thread ? -1 : 1;
    return (left->time.start_ns > right->time.start_ns) - (left->time.start_ns < right->time.start_ns);
}

static void spool_stack(TraceEvents *events, const PlacedSample *run)
{
    const Track *track = tracks_for_thread(events->tracks, run->thread, TRACK_STACKS, run->time);
    trace_events_add(events, &(TraceEvent){.kind = EVENT_STACK, .track = track, .time = run->time, .node = run->node});
}

/* Samples are moved to meet their neighbours but never stretched, so a function's slices add up to its time. */
static void add_samples(TraceEvents *events)
{
    g_array_sort(events->samples, compare_samples);
    PlacedSample run = {0};
    for (guint i = 0; i < events->samples->len; i++) {
        PlacedSample next = g_array_index(events->samples, PlacedSample, i);
        uint64_t ns = next.time.end_ns - next.time.start_ns;
        bool follows =
            run.thread == next.thread && next.time.start_ns < run.time.end_ns + MIN(JITTER_PERIODS * ns, MAX_JITTER_NS);
        if (follows && run.node == next.node) {
            run.time.end_ns += ns;
            continue;
        }
        if (run.node)
            spool_stack(events, &run);
        if (follows)
            next.time = (TimeWindow){run.time.end_ns, run.time.end_ns + ns};
        run = next;
    }
    if (run.node)
        spool_stack(events, &run);
    g_array_set_size(events->samples, 0);
}

static void on_profile(void *data, Tally *tally)
{
    TraceEvents *events = data;
    events->may_lack_slices |= MAX(profile_count(tally->profile, TABLE_WAIT),
                                   profile_count(tally->profile, TABLE_RANGE)) >= WHOLE_TIMELINE_ROWS;
    uint64_t all = 0, kept = profile_count(tally->profile, TABLE_OPERATION);
    PROFILE_FOR_EACH (OperationTotalRow, total, tally->profile, TABLE_OPERATION_TOTAL)
        all += tally->analysis->sides == SIDES_HOST ? 0 : total->count;
    events->operations += all;
    events->missing_operations += all - MIN(kept, all);
    g_autofree char *remark =
        kept < all ? g_strdup_printf("thinned: %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " operations", kept, all)
                   : NULL;

    tracks_begin_profile(events->tracks, tally->profile, remark);
    add_samples(events);
    trace_slices_add(events, tally);
}

/* It has no name, so nothing is left behind. NULL with errno. */
static FILE *open_spool(void)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "gpprof-trace-XXXXXX", NULL);
    int file = g_mkstemp(path);
    return file >= 0 && g_unlink(path) == 0 ? fdopen(file, "w+") : NULL;
}

TraceEvents *trace_events_create(Analysis *analysis)
{
    TraceEvents *events = g_new(TraceEvents, 1);
    *events = (TraceEvents){
        .analysis = analysis,
        .tracks = tracks_create(),
        .shapes = g_ptr_array_new_with_free_func(g_free),
        .samples = g_array_new(FALSE, FALSE, sizeof(PlacedSample)),
        .launch_paths = word_table_create(2),
    };
    events->spool = open_spool();
    events->spool_error = events->spool ? 0 : errno;
    analysis->watcher = (TallyWatcher){events, on_charge, on_profile};
    return events;
}

void trace_events_destroy(TraceEvents *events)
{
    if (events->spool)
        fclose(events->spool);
    tracks_destroy(events->tracks);
    g_ptr_array_unref(events->shapes);
    g_array_unref(events->samples);
    g_hash_table_unref(events->launch_paths);
    g_free(events);
}

bool trace_events_finish(TraceEvents *events, GError **error)
{
    if (!events->spool_error && fseek(events->spool, 0, SEEK_SET) != 0)
        events->spool_error = errno;
    if (events->spool_error)
        g_set_error(error, PROFILE_ERROR, 0, "cannot keep the trace's events in %s: %s; set TMPDIR to another folder",
                    g_get_tmp_dir(), g_strerror(events->spool_error));
    return !events->spool_error;
}

bool trace_events_next(TraceEvents *events, TraceEvent *event)
{
    return fread(event, sizeof *event, 1, events->spool) == 1;
}

char *trace_events_describe_thinning(const TraceEvents *events)
{
    if (!events->missing_operations)
        return events->may_lack_slices ? g_strdup("the timeline is thinned: it lacks some waits or ranges") : NULL;
    return g_strdup_printf("the timeline is thinned: it has %" G_GUINT64_FORMAT " of the %" G_GUINT64_FORMAT
                           " GPU operations, so take totals from another format",
                           events->operations - events->missing_operations, events->operations);
}
