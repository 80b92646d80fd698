#include "report/display_text.h"
#include "report/text.h"

enum { BRIEF_KERNELS = 3, BRIEF_LINES = 4, PLACE_WIDTH = 32 };

static void append_dimensions(GString *text, const char *label, uint32_t x, uint32_t y, uint32_t z)
{
    g_string_append_printf(text, ", %s %u", label, x);
    if (y > 1 || z > 1)
        g_string_append_printf(text, "x%u", y);
    if (z > 1)
        g_string_append_printf(text, "x%u", z);
}

static void write_kernel_heading(const Page *page, const Function *kernel)
{
    const ShapeRow *shape = &kernel->detail->shape;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, ": %s s, %s launch%s", figure_seconds(page, kernel->self_ns).text,
                    figure_grouped_count(kernel->calls).text, kernel->calls == 1 ? "" : "es");
    append_dimensions(text, kernel->detail->shape_count > 1 ? "mostly grid" : "grid", shape->grid_x, shape->grid_y,
                      shape->grid_z);
    append_dimensions(text, "block", shape->block_x, shape->block_y, shape->block_z);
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
    guint shown = count_shown(page, detail, detail->stalls->len, stall_share);
    if (detail->stalls_estimated)
        fputs("  Estimates: these shares are also of launches that the filter leaves out.\n", page->out);
    for (guint i = 0; i < shown; i++) {
        const char *reason = ((const Stall *)detail->stalls->pdata[i])->reason;
        const char *meaning = stall_meaning(reason);
        fprintf(page->out, "%4.0f%%  %-*s%s\n", stall_share(detail, i), *meaning ? 20 : 0, reason, meaning);
    }
}

static void write_sites(const Page *page, const TaskDetail *detail)
{
    guint shown = count_shown(page, detail, detail->sites->len, site_share);
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    int place_width = strlen("function"), stall_width = strlen("main stall");
    bool has_lines = false;
    for (guint i = 0; i < shown; i++) {
        const StallSite *site = detail->sites->pdata[i];
        g_autofree char *place =
            site->file ? g_strdup_printf("%s:%u", basename(site->file), site->line) : g_strdup(site->function);
        g_ptr_array_add(places, display_text_cut(place, page->brief ? PLACE_WIDTH : G_MAXINT));
        place_width = MAX(place_width, MIN((int)strlen(places->pdata[i]), PLACE_WIDTH));
        stall_width = MAX(stall_width, (int)strlen(main_stall(site)));
        has_lines |= site->file != NULL;
    }
    /* One function would only repeat the heading. */
    if (!has_lines && detail->sites->len == 1 && detail->is_kernel)
        return;

    fprintf(page->out, "  share  %-*s  %-*s%s\n", place_width, has_lines ? "line" : "function",
            has_lines ? stall_width : 0, "main stall", has_lines ? "  source" : "");
    for (guint i = 0; i < shown; i++) {
        const StallSite *site = detail->sites->pdata[i];
        int used = fprintf(page->out, "%6.0f%%  %-*s  %-*s", site_share(detail, i), place_width,
                           (const char *)places->pdata[i], site->text ? stall_width + 2 : 0, main_stall(site));
        page_end_line(page, used, site->text ? site->text : "", "");
    }
}

void write_stalls(const Page *page)
{
    const Analysis *analysis = page->analysis;
    unsigned written = 0;
    for (guint i = 0; i < analysis->by_self->len && !(page->brief && written == BRIEF_KERNELS); i++) {
        const Function *kernel = analysis->by_self->pdata[i];
        if (!kernel->detail || !kernel->detail->samples)
            continue;
        fputs(written++ ? "\n" : "\nGPU stalls:\n", page->out);
        write_kernel_heading(page, kernel);
        write_reasons(page, kernel->detail);
        write_sites(page, kernel->detail);
    }
    if (analysis->shared_code->samples) {
        fprintf(page->out, "%sDevice functions whose kernel is not known: %s PC samples\n",
                written ? "\n" : "\nGPU stalls:\n", figure_grouped_count(analysis->shared_code->samples).text);
        write_reasons(page, analysis->shared_code);
        write_sites(page, analysis->shared_code);
    }
}

static void write_transfers(const Page *page)
{
    bool first = true;
    for (guint i = 0; i < page->analysis->by_self->len; i++) {
        const Function *task = page->analysis->by_self->pdata[i];
        if (!task->detail || task->detail->is_kernel)
            continue;
        if (first)
            fputs("\nGPU copies and memsets:\n  seconds    calls             bytes     GB/s  name\n", page->out);
        first = false;
        fprintf(page->out, "%9s %8s %17s %8.1f  %s\n", figure_seconds(page, task->self_ns).text,
                figure_count(task->calls).text, figure_grouped_count(task->detail->bytes).text,
                task->self_ns ? (double)task->detail->bytes / task->self_ns : 0, task->name);
    }
}

void write_gpu_tables(const Page *page)
{
    const GPtrArray *calls = page->analysis->summary.api_calls;
    write_transfers(page);
    if (calls->len > 0)
        fprintf(page->out, "\nCUDA calls%s, in elapsed time:\n  seconds    calls  name\n",
                filter_is_active(page->analysis->filter) ? " of whole processes over the whole run" : "");
    for (guint i = 0; i < calls->len; i++) {
        const ApiUse *use = calls->pdata[i];
        fprintf(page->out, "%9s %8s  %s%s\n", figure_seconds(page, use->total_ns).text, figure_count(use->count).text,
                use->name, use->blocking ? " (waits)" : "");
    }
}
