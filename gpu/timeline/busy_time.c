#include "gpu/timeline/busy_time.h"

#include <glib.h>

typedef struct {
    uint64_t start, end;
} Interval;

struct BusyTime {
    GArray *recent;
    uint64_t latest_start_ns;
    gboolean is_unsorted;
    /* The span whose intervals have been summed and forgotten. */
    Interval retired;
    uint64_t retired_ns;
};

BusyTime *busy_time_create(void)
{
    BusyTime *busy = g_new0(BusyTime, 1);
    busy->recent = g_array_new(FALSE, FALSE, sizeof(Interval));
    return busy;
}

void busy_time_destroy(BusyTime *busy)
{
    if (!busy)
        return;
    g_array_unref(busy->recent);
    g_free(busy);
}

static int compare_starts(gconstpointer a, gconstpointer b)
{
    uint64_t left = ((const Interval *)a)->start, right = ((const Interval *)b)->start;
    return (left > right) - (left < right);
}

static void merge_and_retire(BusyTime *busy)
{
    if (busy->is_unsorted)
        g_array_sort(busy->recent, compare_starts);
    busy->is_unsorted = FALSE;
    Interval *intervals = (Interval *)(void *)busy->recent->data;
    guint count = 0;
    for (guint i = 0; i < busy->recent->len; i++) {
        if (count > 0 && intervals[i].start <= intervals[count - 1].end)
            intervals[count - 1].end = MAX(intervals[count - 1].end, intervals[i].end);
        else
            intervals[count++] = intervals[i];
    }
    g_array_set_size(busy->recent, count);
    if (count <= BUSY_TIME_EXACT_INTERVALS)
        return;

    guint oldest = count - BUSY_TIME_EXACT_INTERVALS;
    if (!busy->retired.end)
        busy->retired.start = intervals[0].start;
    busy->retired.end = intervals[oldest - 1].end;
    for (guint i = 0; i < oldest; i++)
        busy->retired_ns += intervals[i].end - intervals[i].start;
    g_array_remove_range(busy->recent, 0, oldest);
}

static void add_to_retired(BusyTime *busy, Interval late)
{
    Interval *span = &busy->retired;
    uint64_t overlap = late.end > span->start ? late.end - MAX(late.start, span->start) : 0;
    uint64_t idle = span->end - span->start - busy->retired_ns;
    busy->retired_ns +=
        (unsigned __int128)idle * overlap / (span->end - span->start) + (late.end - late.start - overlap);
    span->start = MIN(span->start, late.start);
}

void busy_time_add(BusyTime *busy, uint64_t start_ns, uint64_t end_ns)
{
    if (start_ns < busy->retired.end) {
        add_to_retired(busy, (Interval){start_ns, MIN(end_ns, busy->retired.end)});
        start_ns = busy->retired.end;
    }
    busy->is_unsorted |= start_ns < busy->latest_start_ns;
    busy->latest_start_ns = MAX(busy->latest_start_ns, start_ns);
    if (start_ns < end_ns)
        g_array_append_vals(busy->recent, &(Interval){start_ns, end_ns}, 1);
    if (busy->recent->len >= 2 * BUSY_TIME_EXACT_INTERVALS)
        merge_and_retire(busy);
}

uint64_t busy_time_total_ns(BusyTime *busy)
{
    merge_and_retire(busy);
    uint64_t total = busy->retired_ns;
    for (guint i = 0; i < busy->recent->len; i++)
        total += g_array_index(busy->recent, Interval, i).end - g_array_index(busy->recent, Interval, i).start;
    return total;
}
