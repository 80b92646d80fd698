#include "report/text.h"

enum { BRIEF_CALLS = 5, CALL_WIDTH = 18 };

void write_blocked_calls(const Page *page)
{
    const GPtrArray *calls = page->analysis->blocked_calls;
    uint64_t all_ns = 0;
    for (guint i = 0; i < calls->len; i++)
        all_ns += ((const BlockedCall *)calls->pdata[i])->row->self_ns;
    if (calls->len > 0)
        fprintf(page->out, "\nBlocked time, summed over threads:\n  share  seconds  %-*s  mostly in\n", CALL_WIDTH,
                "system call");
    for (guint i = 0; i < calls->len; i++) {
        const BlockedCall *call = calls->pdata[i];
        if (page->brief && i == BRIEF_CALLS) {
            fprintf(page->out, "%18s(%u more)\n", "", calls->len - i);
            break;
        }
        g_autofree char *share = g_strdup_printf(" (%.0f%%)", percent(call->caller_ns, call->row->self_ns));
        int used = fprintf(page->out, "%6.0f%% %8s  %-*s", percent(call->row->self_ns, all_ns),
                           figure_seconds(page, call->row->self_ns).text, call->caller ? CALL_WIDTH : 0,
                           call->call ? call->call : "(none known)");
        if (call->caller)
            used += fprintf(page->out, "  ");
        page_end_line(page, used, call->caller ? call->caller->name : "", call->caller ? share : "");
    }
}
