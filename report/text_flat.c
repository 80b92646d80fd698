#include "report/text.h"

/* The short report has the longest rows, and a few of the GPU's however short. */
enum { BRIEF_ROWS = 15, BRIEF_GPU_ROWS = 5 };
static const double BRIEF_LEAST_PERCENT = 0.5;

static Figure milliseconds_per_call(const Function *function)
{
    Figure figure = {""};
    double ms = function->calls ? function->self_ns / 1e6 / function->calls : 0;
    if (function->calls)
        snprintf(figure.text, sizeof figure.text, "%.*f", ms >= 0.1 ? 2 : 4, ms);
    return figure;
}

void write_flat_profile(const Page *page)
{
    const Analysis *analysis = page->analysis;
    bool has_calls = false;
    for (guint i = 0; i < analysis->by_self->len; i++)
        has_calls |= ((const Function *)analysis->by_self->pdata[i])->calls > 0;
    if (analysis->by_self->len == 0)
        return;

    fprintf(page->out,
            "\nFlat profile:\n     %%  cumulative     self    total%s\n  time     seconds  seconds  seconds%s  name\n",
            has_calls ? "              self" : "", has_calls ? "    calls  ms/call" : "");
    uint64_t cumulative_ns = 0, hidden_ns = 0;
    unsigned gpu_rows = 0, hidden_rows = 0;
    for (guint i = 0; i < analysis->by_self->len; i++) {
        const Function *function = analysis->by_self->pdata[i];
        double share = percent(function->self_ns, analysis->total_ns);
        cumulative_ns += function->self_ns;
        gpu_rows += function->on_gpu;
        bool matters = (i < BRIEF_ROWS && share >= BRIEF_LEAST_PERCENT) || i < 3 ||
                       (function->on_gpu && gpu_rows <= BRIEF_GPU_ROWS);
        if (page->brief && !matters) {
            hidden_rows++;
            hidden_ns += function->self_ns;
            continue;
        }
        int used = fprintf(page->out, "%6.1f %11s %8s %8s", share, figure_seconds(page, cumulative_ns).text,
                           figure_seconds(page, function->self_ns).text, figure_seconds(page, function->total_ns).text);
        if (has_calls)
            used += fprintf(page->out, " %8s %8s", figure_count(function->calls).text,
                            milliseconds_per_call(function).text);
        used += fprintf(page->out, "  ");
        page_end_line(page, used, function->name, "");
    }
    if (hidden_rows)
        fprintf(page->out, "%6.1f %11s %8s %8s%*s  (%s more)\n", percent(hidden_ns, analysis->total_ns),
                figure_seconds(page, cumulative_ns).text, figure_seconds(page, hidden_ns).text, "", has_calls ? 18 : 0,
                "", figure_grouped_count(hidden_rows).text);
    write_sampling_error(page);
}

void write_sampling_error(const Page *page)
{
    if (page->analysis->sampling_error > 0)
        fprintf(page->out, "Sampling error in %% time: at most %.1f points, with 95%% confidence.\n",
                MAX(100 * page->analysis->sampling_error, 0.1));
}
