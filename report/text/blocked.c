#include "report/text/text.h"

enum { BRIEF_CALLS = 5, NOTABLE_KERNEL_PERCENT = 10, NOTABLE_KERNEL_NS = 50000000 };
enum { BRIEF_LOCKS = 3, MOST_LOCKS = 20, MOST_WAITERS = 3 };

/* A <kernel> row with no callers is the sum of system time that could not be sampled. */
static bool lacks_kernel_samples(const Analysis *analysis)
{
    ARRAY_FOR_EACH (const Function, row, analysis->by_self)
        if (row->label.kind == LABEL_KERNEL)
            return row->callers->len == 0 && row->cost->self >= NOTABLE_KERNEL_NS &&
                   percent(row->cost->self, analysis->summary.cpu_ns) >= NOTABLE_KERNEL_PERCENT;
    return false;
}

/* A further waiter has a row of its own, so that each name can be cut. */
static void add_lock(TextTable *table, const Page *page, const LockTime *time, uint64_t all_ns)
{
    Figure seconds = figure_seconds(page, time->ns);
    text_table_add(table, "%.0f%%\t%s\t%s\t\t  %s%s%s\t", percent(time->ns, all_ns), seconds.text, seconds.text,
                   lock_kind_name(time->lock.kind), time->lock.name ? " " : "", time->lock.name ? time->lock.name : "");
    for (guint i = 0; i < MIN(time->waiters->len, MOST_WAITERS); i++) {
        const Waiter *waiter = time->waiters->pdata[i];
        double share = percent(waiter->ns, time->ns);
        if (i > 0 && share < (page->brief ? 10 : 1))
            break;
        if (i > 0)
            text_table_add(table, "\t\t\t\t\t");
        text_table_name(table, waiter->function->name, figure_printf(" (%.0f%%)", share).text);
    }
}

static void add_call(TextTable *table, const Page *page, const SystemCallTime *call, uint64_t all_ns)
{
    uint64_t ns = call->blocked_ns + call->cpu_ns;
    text_table_add(table, "%.0f%%\t%s\t%s\t%s\t%s\t", percent(ns, all_ns), figure_seconds(page, ns).text,
                   figure_seconds(page, call->blocked_ns).text, figure_seconds(page, call->cpu_ns).text,
                   call->call ? call->call : "(none known)");
    if (call->caller)
        text_table_name(table, call->caller->name, figure_printf(" (%.0f%%)", percent(call->caller_ns, ns)).text);
    guint shown = 0;
    ARRAY_FOR_EACH (const LockTime, time, call->locks)
        if (page->brief ? shown < BRIEF_LOCKS && percent(time->ns, all_ns) >= 1 : shown < MOST_LOCKS) {
            add_lock(table, page, time, all_ns);
            shown++;
        }
    if (!page->brief && shown < call->locks->len)
        text_table_add(table, "\t\t\t\t  (%u more)\t", call->locks->len - shown);
}

void write_blocked_calls(const Page *page)
{
    const GPtrArray *calls = page->analysis->system_calls;
    uint64_t all_ns = 0, cpu_ns = 0;
    ARRAY_FOR_EACH (const SystemCallTime, call, calls) {
        all_ns += call->blocked_ns + call->cpu_ns;
        cpu_ns += call->cpu_ns;
    }
    g_autoptr(TextTable) table = text_table_create("%7s %8s %8s %8s  %-18s  %s");
    text_table_head(table, "\nBlocked time%s, summed over threads:", cpu_ns ? " and system calls" : "");
    text_table_head(table, "share\tseconds\t%s\tsystem call\tmostly in", cpu_ns ? "blocked\ton cpu" : "\t");
    guint shown = page->brief ? MIN(calls->len, BRIEF_CALLS) : calls->len;
    for (guint i = 0; i < shown; i++)
        add_call(table, page, calls->pdata[i], all_ns);
    if (shown < calls->len)
        text_table_add(table, "\t\t\t\t(%u more)\t", calls->len - shown);
    page_write_table(page, table);
    if (page->analysis->summary.profiles_by_sampler[SAMPLER_PERF] &&
        !summary_has_sampler(&page->analysis->summary, SAMPLER_NAMES_SYSTEM_CALLS) && !cpu_ns &&
        lacks_kernel_samples(page->analysis))
        fputs("To divide <kernel> among system calls and page faults, record with --sampler=timer, or as root.\n",
              page->out);
}
