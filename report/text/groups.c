#include "report/text/text.h"

enum { GROUPS_WITH_FUNCTIONS = 32, SMALL_GROUPS_WITH_FUNCTIONS = 8, FUNCTIONS_PER_GROUP = 10 };
static const double LEAST_PERCENT = 0.5;

static void write_table(const Page *page, const Groups *groups)
{
    const Split *all = &page->analysis->metrics->shown->kept;
    bool mixed = all->cpu < all->all;
    fprintf(page->out, "\nBy %s:\n%% time  seconds%s%s%s  %s\n", grouping_name(groups->grouping),
            mixed ? "      cpu" : "", all->blocked ? "  blocked" : "", all->gpu ? "      gpu" : "",
            grouping_name(groups->grouping));
    for (guint i = 0; i < groups->list->len; i++) {
        const Group *group = groups->list->pdata[i];
        fprintf(page->out, "%6.1f %8s", percent(group->sums->all, all->all),
                figure_seconds(page, group->sums->all).text);
        if (mixed)
            fprintf(page->out, " %8s", figure_seconds(page, group->sums->cpu).text);
        if (all->blocked)
            fprintf(page->out, " %8s", figure_seconds(page, group->sums->blocked).text);
        if (all->gpu)
            fprintf(page->out, " %8s", figure_seconds(page, group->sums->gpu).text);
        fprintf(page->out, "  %s\n", group->name);
    }
    write_sampling_error(page);
}

static void write_functions(const Page *page, const Group *group)
{
    uint64_t rest_ns = group->sums->all;
    guint shown = MIN(group->rows->len, FUNCTIONS_PER_GROUP);
    fprintf(page->out, "\n%s: %s s\n share     self  name\n", group->name, figure_seconds(page, rest_ns).text);
    for (guint i = 0; i < shown; i++) {
        const GroupRow *row = group->rows->pdata[i];
        fprintf(page->out, "%5.1f%% %8s  %s\n", percent(*row->self, group->sums->all),
                figure_seconds(page, *row->self).text, row->function->name);
        rest_ns -= *row->self;
    }
    if (shown < group->rows->len)
        fprintf(page->out, "%5.1f%% %8s  (%s more)\n", percent(rest_ns, group->sums->all),
                figure_seconds(page, rest_ns).text, figure_grouped_count(group->rows->len - shown).text);
}

void write_groups(const Page *page)
{
    const GPtrArray *list = page->analysis->groups->list;
    if (list->len == 0)
        return;
    write_table(page, page->analysis->groups);
    guint shown = 0;
    while (shown < MIN(list->len, GROUPS_WITH_FUNCTIONS)) {
        const Group *group = list->pdata[shown];
        if (shown >= SMALL_GROUPS_WITH_FUNCTIONS && percent(group->sums->all, page->analysis->total) < LEAST_PERCENT)
            break;
        write_functions(page, group);
        shown++;
    }
    if (shown < list->len)
        fprintf(page->out, "\nFor the functions of the other %s, use a filter or --format=json.\n",
                figure_grouped_count(list->len - shown).text);
}
