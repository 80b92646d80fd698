#include "cli/report/formats.h"

#include "cli/message.h"
#include "cli/option_values.h"
#include "report/export/exports.h"
#include "report/html/writer.h"

static void *create_stacks(Analysis *analysis)
{
    return line_stacks_create(analysis);
}

static bool finish_stacks(void *stacks)
{
    line_stacks_finish(stacks);
    return true;
}

static bool finish_callgrind(void *stacks)
{
    if (callgrind_lacks_counts(((const LineStacks *)stacks)->analysis))
        message(CALLGRIND_CALLS_NOTE);
    return finish_stacks(stacks);
}

static void write_stacks_as_pprof(void *stacks, FILE *out)
{
    write_pprof(stacks, out);
}

static void write_stacks_as_callgrind(void *stacks, FILE *out)
{
    write_callgrind(stacks, out);
}

static void destroy_stacks(void *stacks)
{
    line_stacks_destroy(stacks);
}

static void *create_events(Analysis *analysis)
{
    return trace_events_create(analysis);
}

static bool finish_events(void *events)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *thinning = trace_events_describe_thinning(events);
    bool finished = trace_events_finish(events, &error);
    if (!finished || thinning)
        message("%s", finished ? thinning : error->message);
    return finished;
}

static void write_events(void *events, FILE *out)
{
    write_trace(events, out);
}

static void destroy_events(void *events)
{
    trace_events_destroy(events);
}

static const ReportFormat FORMATS[] = {
    {.name = "text", .write = write_text},
    {.name = "json", .write = write_json},
    {.name = "csv", .lacks_notices = true, .write = write_csv},
    {.name = "folded", .lacks_notices = true, .write = write_folded},
    {.name = "pprof",
     .needs_lines = true,
     .is_binary = true,
     .lacks_notices = true,
     .create = create_stacks,
     .finish = finish_stacks,
     .write_state = write_stacks_as_pprof,
     .destroy = destroy_stacks},
    {.name = "callgrind",
     .needs_lines = true,
     .lacks_notices = true,
     .create = create_stacks,
     .finish = finish_callgrind,
     .write_state = write_stacks_as_callgrind,
     .destroy = destroy_stacks},
    {.name = "trace",
     .needs_timeline = true,
     .lacks_notices = true,
     .create = create_events,
     .finish = finish_events,
     .write_state = write_events,
     .destroy = destroy_events},
    {.name = "html", .needs_lines = true, .write = write_html},
};

const ReportFormat *report_format_default(void)
{
    return FORMATS;
}

bool report_format_parse(const Option *option, const char *name, const ReportFormat **format)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", FORMATS[i].name);
    unsigned position;
    if (!option_parse_choice(option, name, names->str, &position))
        return false;
    *format = &FORMATS[position];
    return true;
}
