#include <errno.h>
#include <poll.h>
#include <stdio.h>

#include "base/system/clock.h"
#include "cli/commands.h"
#include "cli/message.h"
#include "cli/record/own_ending.h"
#include "cli/top/sampling.h"
#include "cli/top/screen.h"
#include "gpu/counters/drm.h"
#include "gpu/counters/nvml.h"

/* A signal that comes just before a wait is seen after it. */
enum { LONGEST_WAIT_MS = 200 };
/* Until the second reading there is nothing to draw. */
enum { FIRST_SCREEN_NS = 250000000 };

typedef struct {
    const TopOptions *options;
    TopSampling *sampling; /* NULL unless a process is watched. */
    TaskLoads *tasks;
    Nvml *nvml;
    DrmCounters *drm;
    GPtrArray *gpus;
    TopFacts facts;
    bool has_screen;
    uint64_t due_ns;
    unsigned printed;
    int write_error;
} Top;

static void read_gpus(Top *top)
{
    g_ptr_array_set_size(top->gpus, 0);
    if (top->nvml)
        nvml_read(top->nvml, top->gpus);
    drm_counters_read(top->drm, clock_ns(CLOCK_MONOTONIC), top->gpus);
}

static void show(Top *top)
{
    if (top->has_screen) {
        top_screen_draw(&top->facts);
        return;
    }
    g_autoptr(GArray) lines = top_view(&top->facts, 0, 0);
    for (guint i = 0; i < lines->len; i++)
        puts(g_array_index(lines, TopLine, i).text);
    puts("");
    top->printed++;
    if (fflush(stdout) != 0 || ferror(stdout))
        top->write_error = errno;
}

/* Plain lines wait for the functions, which may take long to name. A screen does not. */
static void refresh_figures(Top *top)
{
    bool list_will_come = top->sampling && top_sampling_ask(top->sampling);
    task_loads_read(top->tasks);
    read_gpus(top);
    if (top->has_screen || !list_will_come)
        show(top);
}

static void take_news(Top *top)
{
    SamplingNews news = top_sampling_receive(top->sampling);
    if (news == SAMPLING_NEW_LIST)
        show(top);
    else if (news == SAMPLING_BEGUN_AGAIN)
        top->due_ns = clock_ns(CLOCK_MONOTONIC) + top->options->interval_ns;
}

/* False when it is time to stop. */
static bool take_turn(Top *top)
{
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), interval_ns = top->options->interval_ns;
    struct pollfd fds[] = {{top->sampling ? top_sampling_fd(top->sampling) : -1, POLLIN, 0},
                           {top->has_screen ? top_screen_fd() : -1, POLLIN, 0}};
    poll(fds, G_N_ELEMENTS(fds), (int)MIN((MAX(top->due_ns, now_ns) - now_ns + 999999) / 1000000, LONGEST_WAIT_MS));
    ScreenNews news = top->has_screen ? top_screen_poll() : SCREEN_NO_NEWS;
    if (news == SCREEN_QUIT || (top->sampling && top_sampling_program_has_ended(top->sampling)))
        return false;
    if (news == SCREEN_NEEDS_DRAWING)
        show(top);

    now_ns = clock_ns(CLOCK_MONOTONIC);
    if (fds[0].revents) {
        take_news(top);
    } else if (now_ns >= top->due_ns) {
        /* Refreshes keep a steady interval, unless this one is late by half of it. */
        top->due_ns = (now_ns - top->due_ns < interval_ns / 2 ? top->due_ns : now_ns) + interval_ns;
        refresh_figures(top);
    }
    return !top->write_error && (!top->options->iterations || top->printed < top->options->iterations);
}

static int watch(Top *top)
{
    read_gpus(top);
    top->has_screen = !top->options->iterations && top_screen_open();
    top->due_ns =
        clock_ns(CLOCK_MONOTONIC) + MIN(top->options->interval_ns, top->has_screen ? FIRST_SCREEN_NS : UINT64_MAX);
    while (take_turn(top))
        continue;
    if (top->has_screen)
        top_screen_close();

    if (top->write_error && top->write_error != EPIPE)
        message("cannot write: %s", g_strerror(top->write_error));
    else if (top->sampling && top_sampling_program_has_ended(top->sampling))
        message("process %u has ended", top->options->pid);
    return top->write_error ? EXIT_BAD_INPUT : 0;
}

static int run(const TopOptions *options)
{
    g_autoptr(TopSampling) sampling = options->pid ? top_sampling_start(options) : NULL;
    if (options->pid && !sampling)
        return EXIT_BAD_INPUT;
    g_autoptr(GError) failure = NULL;
    g_autoptr(Nvml) nvml = nvml_open(&failure);
    g_autoptr(DrmCounters) drm = drm_counters_create("/");
    g_autoptr(GPtrArray) gpus = gpu_readings_create();
    g_autoptr(TaskLoads) tasks = task_loads_create(options->pid);
    TopFacts facts = {tasks, sampling ? top_sampling_list(sampling) : NULL, gpus, failure ? failure->message : NULL};
    return watch(&(Top){options, sampling, tasks, nvml, drm, gpus, facts, .has_screen = false});
}

int top_command(int argc, char **argv)
{
    TopOptions options;
    if (!top_options_parse(argc, argv, &options))
        return EXIT_BAD_INPUT;
    int status = run(&options);
    /* A signal's number is also the wait status of a process that it has killed. */
    return top_screen_signal() ? own_ending_like(top_screen_signal()) : status;
}
