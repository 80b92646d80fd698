#include "report/text/text.h"

#include "base/text/display_text.h"

/* The text that `text` must still differ from once cut: `text`, with the function name at its end replaced by the other
 * function name that has the longest prefix in common with it. */
static char *rival_of(const Analysis *analysis, const char *text)
{
    const char *kernel = strstr(text, GPU_PREFIX), *name = kernel ? kernel : text, *rival = name;
    size_t longest = 0;
    ARRAY_FOR_EACH (const Function, function, analysis->functions) {
        const char *other = function->name;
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

static void write_name(const void *page, int used, const char *name, const char *suffix)
{
    page_end_line(page, used, name, suffix);
}

void page_write_table(const Page *page, TextTable *table)
{
    text_table_flush(table, page->width ? write_name : NULL, page, page->out);
}

Figure figure_seconds(const Page *page, uint64_t ns)
{
    return metric_figure(page->analysis->metrics->time, ns, page->decimals);
}

Figure figure_value(const Page *page, uint64_t value)
{
    return metric_figure(page->metric, value, page->decimals);
}
