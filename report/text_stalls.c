#include "report/display_text.h"
#include "report/gpu_figures.h"

enum { BRIEF_KERNELS = 3, BRIEF_LINES = 4, PLACE_WIDTH = 32 };

static void write_kernel_heading(const Page *page, const Function *kernel)
{
    const ShapeRow *shape = &kernel->detail->shape;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, ": %s s, %s launch%s", figure_seconds(page, kernel->self_ns).text,
                    figure_grouped_count(kernel->calls).text, kernel->calls == 1 ? "" : "es");
    if (shape->grid_x)
        g_string_append_printf(text, ", %sgrid %s", kernel->detail->shapes.uses->len > 1 ? "mostly " : "",
                               figure_grid(shape).text);
    if (shape->block_x)
        g_string_append_printf(text, ", block %s", figure_block(shape).text);
    if (shape->registers)
        g_string_append_printf(text, ", %u registers", shape->registers);
    page_end_line(page, 0, kernel->name, text->str);
}

/* How many of the largest `count` parts to show; `share_at` gives a part's percentage. */
static guint count_shown(const Page *page, const TaskDetail *detail, guint count,
                         double (*share_at)(const TaskDetail *, guint))
{
    guint shown = 1;
    while (shown < count &&
           (page->brief ? shown < BRIEF_LINES && share_at(detail, shown) >= 3 : share_at(detail, shown) >= 0.5))
        shown++;
    return shown;
}

static double stall_share(const TaskDetail *detail, guint index)
{
    return percent(((const Stall *)detail->stalls->pdata[index])->samples, detail->samples);
}

static double site_share(const TaskDetail *detail, guint index)
{
    return percent(((const StallSite *)detail->sites->pdata[index])->samples, detail->samples);
}

static const char *main_stall(const StallSite *site)
{
    return ((const Stall *)site->stalls->pdata[0])->reason;
}

static void write_reasons(const Page *page, const TaskDetail *detail)
{
    guint shown = task_detail_has_reasons(detail) ? count_shown(page, detail, detail->stalls->len, stall_share) : 0;
    if (detail->stalls_estimated)
        fputs("  Estimates: these shares are also of launches that the filter leaves out.\n", page->out);
    for (guint i = 0; i < shown; i++) {
        const char *reason = ((const Stall *)detail->stalls->pdata[i])->reason;
        const char *meaning = stall_meaning(reason);
        fprintf(page->out, "%4.0f%%  %-*s%s\n", stall_share(detail, i), *meaning ? 20 : 0, reason, meaning);
    }
}

/* A kernel's one function would only repeat the heading. */
static bool has_sites_to_show(const TaskDetail *detail)
{
    return detail->sites->len > 1 ||
           (detail->sites->len == 1 && (!detail->is_kernel || ((const StallSite *)detail->sites->pdata[0])->file));
}

static void write_sites(const Page *page, const TaskDetail *detail)
{
    guint shown = count_shown(page, detail, detail->sites->len, site_share);
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    int place_width = strlen("function"), stall_width = strlen("main stall");
    bool has_lines = false, has_reasons = task_detail_has_reasons(detail);
    for (guint i = 0; i < shown; i++) {
        const StallSite *site = detail->sites->pdata[i];
        g_autofree char *place =
            site->file ? g_strdup_printf("%s:%u", basename(site->file), site->line) : g_strdup(site->function);
        g_ptr_array_add(places, display_text_cut(place, page->brief ? PLACE_WIDTH : G_MAXINT));
        place_width = MAX(place_width, MIN((int)strlen(places->pdata[i]), PLACE_WIDTH));
        stall_width = MAX(stall_width, (int)strlen(main_stall(site)));
        has_lines |= site->file != NULL;
    }
    if (!has_sites_to_show(detail))
        return;

    fprintf(page->out, "  share  %-*s", has_lines || has_reasons ? place_width : 0, has_lines ? "line" : "function");
    if (has_reasons)
        fprintf(page->out, "  %-*s", has_lines ? stall_width : 0, "main stall");
    fputs(has_lines ? "  source\n" : "\n", page->out);
    for (guint i = 0; i < shown; i++) {
        const StallSite *site = detail->sites->pdata[i];
        int used = fprintf(page->out, "%6.0f%%  %-*s", site_share(detail, i),
                           site->text || has_reasons ? place_width : 0, (const char *)places->pdata[i]);
        if (has_reasons)
            used += fprintf(page->out, "  %-*s", site->text ? stall_width : 0, main_stall(site));
        if (site->text)
            used += fprintf(page->out, "  ");
        page_end_line(page, used, site->text ? site->text : "", "");
    }
}

static const char *section_heading(const Analysis *analysis)
{
    for (guint i = 0; i < analysis->details->len; i++)
        if (task_detail_has_reasons(analysis->details->pdata[i]))
            return "\nGPU stalls:\n";
    return "\nKernel lines:\n";
}

void write_stalls(const Page *page)
{
    const Analysis *analysis = page->analysis;
    unsigned written = 0;
    for (guint i = 0; i < analysis->by_self->len && !(page->brief && written == BRIEF_KERNELS); i++) {
        const Function *kernel = analysis->by_self->pdata[i];
        if (!kernel->detail || !(task_detail_has_reasons(kernel->detail) || has_sites_to_show(kernel->detail)))
            continue;
        fputs(written++ ? "\n" : section_heading(analysis), page->out);
        write_kernel_heading(page, kernel);
        write_reasons(page, kernel->detail);
        write_sites(page, kernel->detail);
    }
    if (analysis->shared_code->samples) {
        fprintf(page->out, "%sDevice functions whose kernel is not known: %s PC samples\n",
                written ? "\n" : section_heading(analysis), figure_grouped_count(analysis->shared_code->samples).text);
        write_reasons(page, analysis->shared_code);
        write_sites(page, analysis->shared_code);
    }
}
