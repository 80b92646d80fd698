#include "report/tree/metrics.h"

#include "base/text/display_text.h"

static void metric_destroy(gpointer metric)
{
    g_free(((Metric *)metric)->name);
    g_free(metric);
}

static Metric *find(const Metrics *metrics, const char *name)
{
    for (guint i = 0; i < metrics->list->len; i++)
        if (g_str_equal(metrics_at(metrics, i)->name, name))
            return metrics_at(metrics, i);
    return NULL;
}

static Metric *intern(Metrics *metrics, const char *raw_name)
{
    g_autofree char *name = display_text(raw_name);
    Metric *metric = find(metrics, name);
    if (!metric) {
        metric = g_memdup2(&(Metric){.name = g_steal_pointer(&name), .index = metrics->list->len}, sizeof *metric);
        g_ptr_array_add(metrics->list, metric);
    }
    return metric;
}

Metrics *metrics_create(void)
{
    Metrics *metrics = g_new0(Metrics, 1);
    metrics->list = g_ptr_array_new_with_free_func(metric_destroy);
    metrics_show(metrics, TIME_METRIC_NAME);
    return metrics;
}

void metrics_destroy(Metrics *metrics)
{
    if (!metrics)
        return;
    g_ptr_array_unref(metrics->list);
    g_free(metrics);
}

void metrics_show(Metrics *metrics, const char *name)
{
    g_ptr_array_set_size(metrics->list, 0);
    metrics->shown = intern(metrics, name);
    metrics->time = intern(metrics, TIME_METRIC_NAME);
}

Metric **metrics_add_profile(Metrics *metrics, const Profile *profile)
{
    Metric **by_id = g_new(Metric *, profile_count(profile, TABLE_METRIC) + 1);
    by_id[0] = metrics->time;
    metrics->time->profiles++;
    PROFILE_FOR_EACH (MetricRow, row, profile, TABLE_METRIC) {
        Metric *metric = by_id[row->id] = intern(metrics, row->name);
        if (metric->profiles++ == 0)
            metric->unit = row->unit;
    }
    return by_id;
}

const Metric *metrics_find(const Metrics *metrics, const char *name)
{
    const Metric *metric = find(metrics, name);
    return metric && metric->profiles ? metric : NULL;
}

char *metrics_names(const Metrics *metrics)
{
    GString *names = g_string_new(NULL);
    for (guint i = 0; i < metrics->list->len; i++)
        if (metrics_at(metrics, i)->profiles)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", metrics_at(metrics, i)->name);
    return g_string_free(names, FALSE);
}
