#include "report/text/text.h"

#include "base/display_text.h"
#include "report/text/parts.h"

static const TextChoices USUAL_CHOICES;

/* `text`, with the name that it ends in replaced by the other row's that begins most like it. */
static char *rival_of(const Analysis *analysis, const char *text)
{
    const char *kernel = strstr(text, GPU_PREFIX), *name = kernel ? kernel : text, *rival = name;
    size_t longest = 0;
    for (guint i = 0; i < analysis->functions->len; i++) {
        const char *other = ((const Function *)analysis->functions->pdata[i])->name;
        size_t same = 0;
        while (name[same] && name[same] == other[same])
            same++;
        if (same > longest && other[same]) {
            longest = same;
            rival = other;
        }
    }
    return g_strdup_printf("%.*s%s", (int)(name - text), text, rival);
}

static char *cut_name(const Page *page, const char *name, long width)
{
    g_autofree char *rival = (long)strlen(name) > width ? rival_of(page->analysis, name) : g_strdup(name);
    return display_text_cut_apart(name, width, rival);
}

void page_end_line(const Page *page, int used, const char *name, const char *suffix)
{
    g_autofree char *cut = page->width ? cut_name(page, name, page->width - used - (long)strlen(suffix)) : NULL;
    fprintf(page->out, "%s%s\n", cut ? cut : name, suffix);
}

Figure figure_seconds(const Page *page, uint64_t ns)
{
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f", page->decimals, ns / 1e9);
    return figure;
}

/* Three digits of the total, or of a rank's, and two decimals at least. */
static int page_decimals(const Analysis *analysis)
{
    uint64_t total_ns = analysis->total / (analysis->summary.concurrent ? analysis->summary.profiles : 1);
    int decimals = 2;
    for (uint64_t ns = 1000000000; total_ns < ns && decimals < 5; ns /= 10)
        decimals++;
    return decimals;
}

static void write_page(Page page)
{
    page.decimals = page_decimals(page.analysis);
    write_summary(&page);
    if (text_choices_are_exclusive(page.choices)) {
        write_chosen_parts(&page);
        return;
    }
    if (page.analysis->groups->grouping != GROUP_NONE) {
        write_groups(&page);
        return;
    }
    write_advice(&page);
    write_wall_time(&page);
    write_flat_profile(&page);
    if (page.analysis->summary.concurrent && !page.brief)
        write_rank_table(&page);
    write_counted_calls(&page);
    write_blocked_calls(&page);
    write_call_graph(&page);
    write_stalls(&page);
    if (!page.brief)
        write_gpu_tables(&page);
    if (!page.brief)
        write_streams(&page);
    if (!page.brief)
        write_roofline(&page);
}

void write_text(const Analysis *analysis, FILE *out)
{
    write_chosen_text(analysis, &USUAL_CHOICES, out);
}

void write_chosen_text(const Analysis *analysis, const TextChoices *choices, FILE *out)
{
    write_page((Page){.analysis = analysis, .choices = choices, .out = out});
}

void write_short_text(const Analysis *analysis, int width, FILE *out)
{
    write_page((Page){.analysis = analysis, .choices = &USUAL_CHOICES, .out = out, .brief = true, .width = width});
}
