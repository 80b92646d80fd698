#include <math.h>

#include "report/text.h"

static void write_headline(const Page *page, const Summary *summary)
{
    static const char *const some[] = {[ENDING_SUCCESS] = "",
                                       [ENDING_UNKNOWN] = "",
                                       [ENDING_FAILURE] = ", some failed",
                                       [ENDING_SIGNAL] = ", some killed",
                                       [ENDING_INCOMPLETE] = ", some incomplete"};
    g_autofree char *ending =
        summary->profiles == 1
            ? ending_text(summary->ending)
            : g_strdup_printf("%s %s%s", figure_grouped_count(summary->profiles).text,
                              summary->concurrent ? "ranks" : "profiles summed", some[summary->ending.kind]);
    g_autofree char *rest = g_strdup_printf(": %s, wall %s s", ending, figure_seconds(page, summary->wall_ns).text);
    page_end_line(page, 0, summary->command, rest);
}

static void write_stack_quality(const Page *page, const Summary *summary)
{
    uint64_t stacks_ns = summary->sampled_ns - summary->stackless_ns;
    if (stacks_ns == 0)
        return;
    /* Rounded down: 100% means every one. */
    double whole = 100 - ceil(10 * percent(summary->truncated_ns, stacks_ns)) / 10;
    fprintf(page->out, ", %g%% whole stacks", whole);
    if (summary->truncated_samples)
        fprintf(page->out, ", %s cut", figure_grouped_count(summary->truncated_samples).text);
    if (summary->estimated_samples)
        fprintf(page->out, ", %g%% estimated", ceil(10 * percent(summary->estimated_ns, stacks_ns)) / 10);
}

/* ptrace lowers its rate as threads multiply, so only the samples can tell it. */
static void write_rate(const Page *page, const Summary *summary)
{
    if (summary->ptrace_profiles && summary->sampled_ns)
        fprintf(page->out, " at %.0f Hz on average", summary->samples * 1e9 / summary->sampled_ns);
    else if (summary->frequency_hz)
        fprintf(page->out, " at %u Hz", summary->frequency_hz);
    if (summary->ptrace_profiles)
        fprintf(page->out, ", %sby ptrace", summary->ptrace_profiles < summary->profiles ? "some " : "");
}

static void write_host(const Page *page, const Summary *summary)
{
    fprintf(page->out, "  host  %s s CPU", figure_seconds(page, summary->cpu_ns).text);
    if (summary->gpu_wait_ns)
        fprintf(page->out, ", %s s of it waiting for the GPU", figure_seconds(page, summary->gpu_wait_ns).text);
    if (!summary->frequency_hz && !summary->samples) {
        fputs(" (not sampled)\n", page->out);
        return;
    }
    fprintf(page->out, " (%s sample%s", figure_grouped_count(summary->samples).text, summary->samples == 1 ? "" : "s");
    write_rate(page, summary);
    write_stack_quality(page, summary);
    if (summary->lost_samples)
        fprintf(page->out, ", %s lost", figure_grouped_count(summary->lost_samples).text);
    fputs(")\n", page->out);
}

static void write_blocked(const Page *page, const Summary *summary)
{
    if (!summary->blocked_profiles && !summary->blocked_ns)
        return;
    fprintf(page->out, "        %s s blocked, summed over threads", figure_seconds(page, summary->blocked_ns).text);
    if (summary->blocked_gpu_wait_ns)
        fprintf(page->out, ", %s s of it waiting for the GPU", figure_seconds(page, summary->blocked_gpu_wait_ns).text);
    fputc('\n', page->out);
}

static void write_threads(const Page *page, const Summary *summary)
{
    const ThreadUse *use = &summary->thread_use;
    bool threaded = use->threads > use->processes;
    double busiest = percent(use->busiest_ns, use->all_ns);
    /* A script that starts one program is not parallel. */
    if (!threaded && (use->processes <= summary->profiles || busiest > 95))
        return;
    fprintf(page->out, "        %s %s", figure_grouped_count(use->threads).text, threaded ? "threads" : "processes");
    if (threaded && use->processes > 1)
        fprintf(page->out, " in %s processes", figure_grouped_count(use->processes).text);
    fprintf(page->out, " share the time; the busiest has %.0f%%\n", busiest);

    uint64_t at_once = summary_threads_at_once(summary);
    if (at_once < 2)
        return;
    fprintf(page->out, "        parallelism %.2f of %s %s", summary_parallelism(summary),
            figure_grouped_count(at_once).text, threaded ? "threads" : "processes");
    if (at_once != use->threads)
        fputs(" at once", page->out);
    if (summary->cpus && summary->cpus < at_once && !summary->concurrent)
        fprintf(page->out, ", on %u CPU%s", summary->cpus, summary->cpus == 1 ? "" : "s");
    if (summary->spinning_ns + summary->gpu_wait_ns)
        fprintf(page->out, ", not counting %s s of spinning",
                figure_seconds(page, summary->spinning_ns + summary->gpu_wait_ns).text);
    fputc('\n', page->out);
}

void write_summary(const Page *page)
{
    const Summary *summary = &page->analysis->summary;
    write_headline(page, summary);
    write_host(page, summary);
    write_blocked(page, summary);
    write_threads(page, summary);
    for (guint i = 0; i < summary->devices->len; i++) {
        const DeviceUse *device = summary->devices->pdata[i];
        fprintf(page->out, "  gpu   %s s busy, %.0f%% of wall (%s)\n", figure_seconds(page, device->busy_ns).text,
                percent(device->busy_ns, summary->wall_ns), device->name);
    }
    for (guint i = 0; i < summary->notices->len; i++)
        fprintf(page->out, "  note  %s\n", (const char *)summary->notices->pdata[i]);
}
