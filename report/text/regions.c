#include <math.h>

#include "report/text/text.h"

/* The short report has the table only if regions have this share of the CPU time, and only their longest rows. */
static const double LEAST_OPENMP_SHARE = 0.2, LEAST_ROW_SHARE = 0.03;
enum { BRIEF_ROWS = 3 };

static Figure figure_share(double share, int decimals, const char *unit)
{
    Figure figure = {"?"};
    if (isfinite(share))
        g_snprintf(figure.text, sizeof figure.text, "%.*f%s", decimals, 100 * share, unit);
    return figure;
}

static bool matter(const Analysis *analysis)
{
    const Regions *regions = analysis->regions;
    bool has_team = false;
    ARRAY_FOR_EACH (const Region, region, regions->list)
        has_team |= region->threads > 1;
    return has_team && isfinite(regions_share(regions, 0)) &&
           regions->work_ns >= LEAST_OPENMP_SHARE * (regions->work_ns + regions->serial_ns) &&
           regions->work_ns + regions->serial_ns >= LEAST_OPENMP_SHARE * analysis->total;
}

static void add_region(const Page *page, TextTable *table, const Region *region)
{
    text_table_add(table, "%s\t%s\t%s\t%s\t%s\t",
                   figure_share(regions_share(page->analysis->regions, region->elapsed_ns), 1, "").text,
                   figure_seconds(page, region->elapsed_ns).text, figure_seconds(page, region->work_ns).text,
                   region->threads ? figure_grouped_count(region->threads).text : "?",
                   figure_share(region_imbalance(region), 0, "%").text);
    text_table_name(table, region->name, "");
}

void write_regions(const Page *page)
{
    const Regions *regions = page->analysis->regions;
    if (regions->list->len == 0 || (page->brief && !matter(page->analysis)))
        return;
    g_autoptr(TextTable) table = text_table_create("%6s %8s %8s %8s %10s  %s");
    text_table_head(table, "\nOpenMP regions, by the seconds of their busiest thread:");
    text_table_head(table, "%%\tbusiest\tall\tthreads\timbalance\tregion");
    guint shown = 0;
    uint64_t rest_ns = regions->elapsed_ns - regions->serial_ns, rest_work_ns = regions->work_ns;
    ARRAY_FOR_EACH (const Region, region, regions->list) {
        if (page->brief && shown + 1 < regions->list->len &&
            (shown == BRIEF_ROWS || region->elapsed_ns < LEAST_ROW_SHARE * regions->elapsed_ns))
            break;
        add_region(page, table, region);
        rest_ns -= region->elapsed_ns;
        rest_work_ns -= region->work_ns;
        shown++;
    }
    if (shown < regions->list->len)
        text_table_add(table, "%s\t%s\t%s\t\t\t(%s more: gpprof report --by=region)",
                       figure_share(regions_share(regions, rest_ns), 1, "").text, figure_seconds(page, rest_ns).text,
                       figure_seconds(page, rest_work_ns).text, figure_grouped_count(regions->list->len - shown).text);
    Figure serial = figure_seconds(page, regions->serial_ns);
    text_table_add(table, "%s\t%s\t%s\t1\t\t" SERIAL_NAME,
                   figure_share(regions_share(regions, regions->serial_ns), 1, "").text, serial.text, serial.text);
    if (regions->unknown_ns && !page->brief)
        text_table_add(table, "\t\t%s\t\t\t" UNKNOWN_REGION_NAME, figure_seconds(page, regions->unknown_ns).text);
    page_write_table(page, table);
}
