#include "report/views/rank_notices.h"

enum { MAX_SPANS = 12, MAX_ENDINGS = 6, CLOCK_SLACK_S = 5 };

/* Rising numbers, written as "ranks 1, 4-7". */
typedef struct {
    uint64_t numbers, unlisted;
    unsigned count;
    uint32_t greatest;
    struct {
        uint32_t first, last;
    } spans[MAX_SPANS];
} RankList;

static void list_add(RankList *list, uint32_t first, uint32_t last)
{
    if (list->numbers && last == list->greatest)
        return;
    if (list->count && first == list->spans[list->count - 1].last + 1) {
        list->spans[list->count - 1].last = last;
    } else if (list->count < MAX_SPANS) {
        list->spans[list->count].first = first;
        list->spans[list->count++].last = last;
    } else {
        list->unlisted += last - first + 1;
    }
    list->numbers += last - first + 1;
    list->greatest = last;
}

static void notice_list(Summary *summary, const RankList *list, const char *remark)
{
    if (!list->numbers)
        return;
    g_autoptr(GString) text = g_string_new(list->numbers == 1 ? "Rank" : "Ranks");
    for (unsigned i = 0; i < list->count; i++) {
        g_string_append_printf(text, "%s %u", i ? "," : "", list->spans[i].first);
        if (list->spans[i].last != list->spans[i].first)
            g_string_append_printf(text, "-%u", list->spans[i].last);
    }
    if (list->unlisted)
        g_string_append_printf(text, " and %" G_GUINT64_FORMAT " more", list->unlisted);
    summary_notice(summary, "%s: %s.", text->str, remark);
}

static void notice_endings(Summary *summary, const RankRun *ranks, guint count)
{
    Ending endings[MAX_ENDINGS];
    RankList lists[MAX_ENDINGS + 1] = {0};
    unsigned known = 0;
    for (const RankRun *rank = ranks; rank < ranks + count; rank++) {
        if (rank->ending.kind < ENDING_FAILURE)
            continue;
        unsigned i = 0;
        while (i < known && (endings[i].kind != rank->ending.kind || endings[i].number != rank->ending.number))
            i++;
        if (i == known && known < MAX_ENDINGS)
            endings[known++] = rank->ending;
        list_add(&lists[i], rank->number, rank->number);
    }
    for (unsigned i = 0; i < known; i++) {
        g_autofree char *text = ending_text(endings[i]);
        notice_list(summary, &lists[i], text);
    }
    notice_list(summary, &lists[MAX_ENDINGS], "failed in other ways");
}

/* A rerun with fewer ranks, or one that dies, leaves files of the last run in place. */
static void notice_stale(Summary *summary, const RankRun *ranks, guint count)
{
    int64_t last_start_s = 0;
    RankList stale = {0};
    for (const RankRun *rank = ranks; rank < ranks + count; rank++)
        last_start_s = MAX(last_start_s, rank->start_s);
    for (const RankRun *rank = ranks; rank < ranks + count; rank++)
        if (rank->start_s && rank->start_s + (int64_t)(rank->wall_ns / 1000000000) + CLOCK_SLACK_S < last_start_s)
            list_add(&stale, rank->number, rank->number);
    notice_list(summary, &stale, "over before the last rank began, so perhaps left from an earlier run");
}

void rank_notices_add(Summary *summary, const RankRun *ranks, guint count)
{
    RankList missing = {0}, repeated = {0};
    uint32_t expected = 0;
    for (const RankRun *rank = ranks; rank < ranks + count; rank++) {
        if (rank->number > expected)
            list_add(&missing, expected, rank->number - 1);
        else if (rank->number < expected)
            list_add(&repeated, rank->number, rank->number);
        expected = rank->number + 1;
    }
    if (ranks[count - 1].job_size > expected)
        list_add(&missing, expected, ranks[count - 1].job_size - 1);
    notice_endings(summary, ranks, count);
    notice_list(summary, &missing,
                "missing; a rank whose gpprof was killed leaves a .partial file, which can be added");
    notice_list(summary, &repeated, "in more than one profile, each of which counts as a rank of its own");
    notice_stale(summary, ranks, count);
    if (summary->profiles > count)
        summary_notice(summary, "Profiles with no rank (%u of %u) are in the sums, but not in the figures per rank.",
                       summary->profiles - count, summary->profiles);
}
