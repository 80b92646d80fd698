#include "cli/top/view.h"

#include "base/system/proc_files.h"
#include "base/text/display_text.h"
#include "base/text/short_names.h"
#include "gpu/counters/reading.h"

/* The rows of a table in plain output, which has no limit of height. */
enum { PLAIN_ROWS = 20 };
enum { FIGURES_WIDTH = 16, SMALLEST_TABLE = 3 };

typedef struct {
    const TopFacts *facts;
    int columns;
} View;

static void line_clear(gpointer line)
{
    g_free(((TopLine *)line)->text);
}

static GArray *lines_create(void)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(TopLine));
    g_array_set_clear_func(lines, line_clear);
    return lines;
}

G_GNUC_PRINTF(3, 4) static void add_line(GArray *lines, bool is_heading, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_array_append_vals(lines, &(TopLine){display_text(text), is_heading}, 1);
}

/* "-" if it is not known. */
static char *share_text(double share)
{
    return isnan(share) ? g_strdup("-") : g_strdup_printf("%.0f%%", 100 * share);
}

static char *size_text(double bytes)
{
    return isnan(bytes) ? g_strdup("-") : g_strdup_printf("%.0f MiB", bytes / (1 << 20));
}

static void add_title(const View *view, GArray *lines)
{
    const TaskLoads *tasks = view->facts->tasks;
    const HotList *hot = view->facts->hot;
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%T");
    double cpus_busy = 0;
    for (guint i = 0; i < tasks->list->len; i++)
        cpus_busy += g_array_index(tasks->list, Task, i).cpus_busy;
    if (!hot) {
        add_line(lines, false, "%s  %s: %u processes, %.0f%% CPU", time, g_get_host_name(), tasks->processes,
                 100 * cpus_busy);
        return;
    }
    ProcStat stat;
    g_autofree char *children = tasks->processes > 1 ? g_strdup_printf(" in %u processes", tasks->processes) : NULL;
    /* The hot list's CPU figure also counts threads that began and ended between two readings. */
    add_line(lines, false, "%s  %s (pid %u): %u thread%s%s, %.0f%% CPU", time,
             proc_read_stat(tasks->root, tasks->root, &stat) ? stat.name : "?", tasks->root, tasks->list->len,
             tasks->list->len == 1 ? "" : "s", children ? children : "",
             100 * (hot->window_seconds > 0 ? hot->cpus_busy : cpus_busy));
}

static void add_gpu(guint number, const GpuReading *gpu, GArray *lines)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (!isnan(gpu->used_bytes))
        g_string_append_printf(text, ", %.0f", gpu->used_bytes / (1 << 20));
    if (!isnan(gpu->used_bytes) && !isnan(gpu->total_bytes))
        g_string_append_printf(text, " of %.0f", gpu->total_bytes / (1 << 20));
    g_string_append(text, text->len ? " MiB" : "");
    if (!isnan(gpu->clock_hz))
        g_string_append_printf(text, ", %.0f MHz", gpu->clock_hz / 1e6);
    if (!isnan(gpu->watts))
        g_string_append_printf(text, ", %.0f W", gpu->watts);
    add_line(lines, false, "GPU %u  %s%s", number, gpu->name, text->str);

    g_string_truncate(text, 0);
    for (guint i = 0; i < gpu->engines->len; i++) {
        const EngineUse *engine = &g_array_index(gpu->engines, EngineUse, i);
        g_autofree char *share = share_text(engine->busy);
        g_string_append_printf(text, "  %s %s", engine->name, share);
    }
    if (text->len)
        add_line(lines, false, "     %s", text->str);
    if (gpu->remark)
        add_line(lines, false, "       (%s)", gpu->remark);
}

static void add_gpus(const View *view, GArray *lines)
{
    const TopFacts *facts = view->facts;
    for (guint i = 0; i < facts->gpus->len; i++)
        add_gpu(i, facts->gpus->pdata[i], lines);
    if (facts->gpu_failure)
        add_line(lines, false, "%s.", facts->gpu_failure);
    else if (facts->gpus->len == 0)
        add_line(lines, false, "No GPU found; showing the host only.");
}

typedef struct {
    guint gpu;
    GpuUser user;
} UserRow;

static int compare_users(gconstpointer a, gconstpointer b)
{
    const GpuUser *left = &((const UserRow *)a)->user, *right = &((const UserRow *)b)->user;
    double more = fmax(right->busy, 0) - fmax(left->busy, 0);
    more = more != 0 ? more : fmax(right->memory_bytes, 0) - fmax(left->memory_bytes, 0);
    return (more > 0) - (more < 0);
}

static void add_user(const View *view, const UserRow *row, GArray *table)
{
    const GArray *tasks = view->facts->tasks->list;
    const char *name = row->user.is_foreign ? "(its pid outside this container)" : NULL;
    double cpus_busy = NAN;
    for (guint i = 0; !row->user.is_foreign && i < tasks->len; i++) {
        const Task *task = &g_array_index(tasks, Task, i);
        if (task->pid != row->user.pid)
            continue;
        figure_add(&cpus_busy, task->cpus_busy);
        name = !name || task->tid == task->pid ? task->name : name;
    }
    /* While a process is watched, a GPU user that is known to be some other process is left out. */
    if (!name && view->facts->hot)
        return;
    g_autofree char *busy = share_text(row->user.busy), *memory = size_text(row->user.memory_bytes),
                    *cpu = share_text(cpus_busy);
    add_line(table, false, "%7u %6s %12s %6s %8u  %s", row->gpu, busy, memory, cpu, row->user.pid, name ? name : "?");
}

/* A table is its heading and then its rows. */
static GArray *gpu_user_table(const View *view)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(UserRow));
    for (guint i = 0; i < view->facts->gpus->len; i++) {
        const GArray *users = ((const GpuReading *)view->facts->gpus->pdata[i])->users;
        for (guint j = 0; j < users->len; j++)
            g_array_append_vals(rows, &(UserRow){i, g_array_index(users, GpuUser, j)}, 1);
    }
    g_array_sort(rows, compare_users);
    GArray *table = lines_create();
    add_line(table, true, "%7s %6s %12s %6s %8s  %s", "GPU", "busy", "memory", "CPU", "pid", "process");
    for (guint i = 0; i < rows->len; i++)
        add_user(view, &g_array_index(rows, UserRow, i), table);
    return table;
}

static GArray *function_table(const View *view)
{
    const HotList *hot = view->facts->hot;
    GArray *table = lines_create();
    if (!hot)
        return table;
    g_autofree char *lost =
        hot->lost_samples ? g_strdup_printf(", %" G_GUINT64_FORMAT " lost", hot->lost_samples) : NULL;
    add_line(table, true, "%7s %6s  function (last %.1f s, %" G_GUINT64_FORMAT " samples%s%s)", "self", "total",
             hot->window_seconds, hot->samples, lost ? lost : "", hot->by_ptrace ? ", by ptrace" : "");
    g_autoptr(ShortNames) names = short_names_create();
    for (unsigned i = 0; i < hot->count; i++)
        short_names_add(names, hot->functions[i].name);
    for (unsigned i = 0; i < hot->count; i++) {
        const char *module = hot->functions[i].module;
        long room = view->columns ? view->columns - FIGURES_WIDTH : TOP_NAME_CHARACTERS;
        g_autofree char *name = short_names_fit(names, hot->functions[i].name, room);
        bool fits = *module && (!view->columns || g_utf8_strlen(name, -1) + g_utf8_strlen(module, -1) + 4 <= room);
        add_line(table, false, "%6.1f%% %5.1f%%  %s%s%s%s", 100 * hot->functions[i].self, 100 * hot->functions[i].total,
                 name, fits ? "  (" : "", fits ? module : "", fits ? ")" : "");
    }
    return table;
}

static GArray *task_table(const View *view)
{
    const TaskLoads *tasks = view->facts->tasks;
    GArray *table = lines_create();
    add_line(table, true, "%7s %6s %8s  %s", "CPU", "state", tasks->root ? "tid" : "pid",
             tasks->root ? "thread" : "process");
    for (guint i = 0; i < tasks->list->len; i++) {
        const Task *task = &g_array_index(tasks->list, Task, i);
        bool names_process = task->tid && tasks->processes > 1;
        g_autofree char *process = names_process ? g_strdup_printf("  (pid %u)", task->pid) : NULL;
        add_line(table, false, "%6.1f%% %6c %8u  %s%s", 100 * task->cpus_busy, task->state,
                 task->tid ? task->tid : task->pid, task->name, process ? process : "");
    }
    return table;
}

/* With a blank line before it, and at most `room` lines after that. */
static void add_table(GArray *lines, const GArray *table, guint room)
{
    if (table->len < 2 || room < 2)
        return;
    guint shown = table->len <= room ? table->len : MAX(room - 1, 2);
    add_line(lines, false, "%s", "");
    for (guint i = 0; i < shown; i++)
        add_line(lines, g_array_index(table, TopLine, i).is_heading, "%s", g_array_index(table, TopLine, i).text);
    if (shown < MIN(table->len, room))
        add_line(lines, false, "%7s and %u more", "", table->len - shown);
}

/* The lines for the next table: 1/`parts` of the screen's remaining rows, or all but `later_lines` if that is more. */
static guint room_for(const GArray *lines, int rows, guint parts, guint later_lines)
{
    if (!rows)
        return PLAIN_ROWS + 2;
    guint left = (guint)MAX(rows - (int)lines->len - 1, 0);
    return MIN(left, MAX(MAX(left / parts, SMALLEST_TABLE), left - MIN(later_lines, left)));
}

GArray *top_view(const TopFacts *facts, int columns, int rows)
{
    View view = {facts, columns};
    GArray *lines = lines_create();
    add_title(&view, lines);
    add_gpus(&view, lines);
    if (facts->hot && *facts->hot->notice)
        add_line(lines, false, "%s", facts->hot->notice);

    g_autoptr(GArray) users = gpu_user_table(&view), functions = function_table(&view), tasks = task_table(&view);
    add_table(lines, users,
              rows ? room_for(lines, rows, facts->hot ? 4 : 2, functions->len + tasks->len + 2) : G_MAXUINT);
    add_table(lines, functions, room_for(lines, rows, 2, tasks->len + 1));
    add_table(lines, tasks, room_for(lines, rows, 1, 0));
    return lines;
}
