#include "report/text/parts.h"
#include "report/views/ratios.h"

typedef enum { ALWAYS, WITH_CALLS, WITH_GPU, WITH_STALLS, OF_TIME, NOT_OF_TIME } Condition;

/* The explanations are written for time. Under another metric, that metric's column heads replace time's, and its name
 * replaces the words "time" and "seconds". */
static const struct {
    TextPart part;
    Condition condition;
    const char *term, *meaning;
} LINES[] = {
    {PART_FLAT, ALWAYS, "% time", "The row's share of the self seconds of all rows."},
    {PART_FLAT, ALWAYS, "cumulative", "The self seconds of this row and of those above it."},
    {PART_FLAT, ALWAYS, "self", "Time in the row's own code."},
    {PART_FLAT, ALWAYS, "total", "That, and the time in all that it calls or launches."},
    {PART_FLAT, WITH_CALLS, "calls", "Calls from other functions, or launches; blank if not counted."},
    {PART_FLAT, WITH_CALLS, "ms/call", "Self time in each of them, on average."},

    {PART_LOOPS, ALWAYS, "total", "Time in the loop and all that it calls. Inner loops are indented."},
    {PART_LOOPS, ALWAYS, "self", "The part in its own code, with the kernel's and the C runtime's work."},
    {PART_LOOPS, ALWAYS, "code", "Its vector width, and the longest step of its accesses if that is known."},

    {PART_GRAPH, ALWAYS, "index", "Marks an entry's function, with callers above it and callees below."},
    {PART_GRAPH, ALWAYS, "% time", "The share of the function and all that it calls."},
    {PART_GRAPH, ALWAYS, "self", "Its own time. For a caller or callee: the callee's, in those calls."},
    {PART_GRAPH, ALWAYS, "children", "Likewise, the time in what that function calls."},
    {PART_GRAPH, WITH_GPU, "on gpu", "The part of those two that ran on a GPU."},
    {PART_GRAPH, WITH_CALLS, "called", "n+r: n calls from other functions, and r from itself."},
    {PART_GRAPH, WITH_CALLS, "", "n/m: n of the callee's m calls from other functions."},
    {PART_GRAPH, ALWAYS, "<cycle N>", "Marks functions that call each other."},

    {PART_TOP_DOWN, ALWAYS, "total", "Time in the function and its callees, when called by the rows above."},
    {PART_TOP_DOWN, ALWAYS, "self", "The part of that in its own code."},
    {PART_BOTTOM_UP, ALWAYS, "seconds", "At the margin, self time; for a function that you named, total time."},
    {PART_BOTTOM_UP, ALWAYS, "", "Indented, the part of it that was reached through that caller."},

    {PART_SOURCE, ALWAYS, "self", "Seconds in the line's own code."},
    {PART_SOURCE, ALWAYS, "total", "That, and what it calls, inlines or launches; blank if the same."},
    {PART_SOURCE, WITH_CALLS, "calls", "Calls of the function that begins there."},
    {PART_SOURCE, WITH_STALLS, "stalls", "Why warps wait there. PC samples divide a kernel's time among lines."},

    {PART_INSTRUCTIONS, OF_TIME, "seconds", "Time that the instruction took; where paths join, one just before it."},
    {PART_INSTRUCTIONS, NOT_OF_TIME, "seconds",
     "Charged to the instruction; a hardware event may land a little after its cause."},
    {PART_INSTRUCTIONS, WITH_STALLS, "stalls", "Why warps wait there. A load's wait is at the first use of its value."},
};

static bool holds(const Analysis *analysis, Condition condition)
{
    if (condition == OF_TIME || condition == NOT_OF_TIME)
        return analysis_shows_time(analysis) == (condition == OF_TIME);
    ARRAY_FOR_EACH (const Function, function, analysis->by_self)
        if ((condition == WITH_CALLS && function->calls) || (condition == WITH_GPU && function->on_gpu) ||
            (condition == WITH_STALLS && function->detail && function->detail->samples))
            return true;
    return condition == ALWAYS;
}

static void write_line(const Page *page, const char *term, const char *meaning)
{
    const MetricHeads *time = metric_heads(page->analysis->metrics->time);
    g_autoptr(GString) head = g_string_new(term);
    g_string_replace(head, time->share, page->heads->share, 1);
    g_string_replace(head, time->values, page->heads->values, 1);
    g_string_replace(head, time->per_call, page->heads->per_call, 1);
    g_auto(GStrv) pieces = g_regex_split_simple("\\b(?:time|seconds)\\b", meaning, G_REGEX_CASELESS, 0);
    g_autofree char *renamed = g_strjoinv(page->metric->name, pieces);
    fprintf(page->out, "  %-11s %s\n", head->str, analysis_shows_time(page->analysis) ? meaning : renamed);
}

void write_explanation(const Page *page, TextPart part)
{
    if (!page->choices->explain)
        return;
    fputc('\n', page->out);
    for (size_t i = 0; i < G_N_ELEMENTS(LINES); i++)
        if (LINES[i].part == part && holds(page->analysis, LINES[i].condition))
            write_line(page, LINES[i].term, LINES[i].meaning);
    g_autoptr(GArray) ratios = ratios_list(page->analysis->metrics);
    ELEMENT_FOR_EACH (Ratio, ratio, ratios)
        if (part == PART_FLAT && !page->choices->by_line)
            fprintf(page->out, "  %-11s The %s of the row's own code; blank if it has too few samples.\n", ratio->head,
                    ratio->words);
}
