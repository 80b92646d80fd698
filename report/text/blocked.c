#include "report/text/text.h"

enum { BRIEF_CALLS = 5, CALL_WIDTH = 18, NOTABLE_KERNEL_PERCENT = 5 };

/* Kernel time with no caller is what the samples missed. */
static bool lacks_kernel_samples(const Analysis *analysis)
{
    for (guint i = 0; i < analysis->by_self->len; i++) {
        const Function *row = analysis->by_self->pdata[i];
        if (row->label.kind == LABEL_KERNEL)
            return row->callers->len == 0 && percent(row->cost->self, analysis->total) >= NOTABLE_KERNEL_PERCENT;
    }
    return false;
}

static void write_call(const Page *page, const SystemCallTime *call, uint64_t all_ns, bool has_cpu)
{
    uint64_t ns = call->blocked_ns + call->cpu_ns;
    g_autofree char *share = g_strdup_printf(" (%.0f%%)", percent(call->caller_ns, ns));
    int used = fprintf(page->out, "%6.0f%% %8s", percent(ns, all_ns), figure_seconds(page, ns).text);
    if (has_cpu)
        used += fprintf(page->out, " %8s %8s", figure_seconds(page, call->blocked_ns).text,
                        figure_seconds(page, call->cpu_ns).text);
    used += fprintf(page->out, "  %-*s%s", call->caller ? CALL_WIDTH : 0, call->call ? call->call : "(none known)",
                    call->caller ? "  " : "");
    page_end_line(page, used, call->caller ? call->caller->name : "", call->caller ? share : "");
}

void write_blocked_calls(const Page *page)
{
    const GPtrArray *calls = page->analysis->system_calls;
    uint64_t all_ns = 0, cpu_ns = 0;
    for (guint i = 0; i < calls->len; i++) {
        const SystemCallTime *call = calls->pdata[i];
        all_ns += call->blocked_ns + call->cpu_ns;
        cpu_ns += call->cpu_ns;
    }
    if (calls->len > 0)
        fprintf(page->out, "\n%s, summed over threads:\n  share  seconds%s  %-*s  mostly in\n",
                cpu_ns ? "Blocked time and system calls" : "Blocked time", cpu_ns ? "  blocked   on cpu" : "",
                CALL_WIDTH, "system call");
    for (guint i = 0; i < calls->len; i++) {
        if (page->brief && i == BRIEF_CALLS) {
            fprintf(page->out, "%*s(%u more)\n", cpu_ns ? 36 : 18, "", calls->len - i);
            break;
        }
        write_call(page, calls->pdata[i], all_ns, cpu_ns > 0);
    }
    if (page->analysis->summary.blocked_profiles &&
        !summary_has_sampler(&page->analysis->summary, SAMPLER_NAMES_SYSTEM_CALLS) && !cpu_ns &&
        lacks_kernel_samples(page->analysis))
        fputs("To divide <kernel> among system calls, record with --sampler=timer, or as root.\n", page->out);
}
