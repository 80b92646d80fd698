/* On made-up machines, whose files have the forms that the kernel's documentation and drivers give. */
#include <criterion/criterion.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "gpu/counters/drm.h"

#define MIB 1048576.0

static char *root;
static DrmCounters *counters;
static GPtrArray *readings;
static uint64_t now_ns;

static void set_up(void)
{
    root = g_dir_make_tmp("gpprof-drm-XXXXXX", NULL);
    readings = gpu_readings_create();
}

static void tear_down(void)
{
    g_spawn_sync(NULL, (char *[]){"rm", "-rf", root, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL,
                 NULL);
    g_clear_pointer(&counters, drm_counters_destroy);
    g_ptr_array_unref(readings);
    g_free(root);
}

TestSuite(drm, .init = set_up, .fini = tear_down);

/* Makes a file with that text, or a link to it. */
G_GNUC_PRINTF(3, 4) static void make(bool is_link, const char *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *path = g_build_filename(root, name, NULL), *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    g_unlink(path);
    cr_assert(is_link ? symlink(text, path) == 0 : g_file_set_contents_full(path, text, -1, 0, 0600, NULL));
}

/* Its folder is sys/devices/NAME, and a name with colons is a PCI address. */
static void add_device(int number, const char *driver, const char *name)
{
    g_autofree char *link = g_strconcat("../../../devices/", name, NULL);
    g_autofree char *uevent =
        g_strdup_printf("DRIVER=%s\n%s=%s\n", driver, strchr(name, ':') ? "PCI_SLOT_NAME" : "OF_NAME", name);
    make(false, uevent, "sys/devices/%s/uevent", name);
    make(true, link, "sys/class/drm/renderD%d/device", 128 + number);
    make(true, link, "sys/class/drm/card%d/device", number);
}

G_GNUC_PRINTF(4, 5) static void hold(int pid, int fd, const char *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *keys = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *target = g_strconcat("/dev/dri/", node, NULL);
    g_autofree char *text = g_strconcat("pos:\t0\nflags:\t02100002\nmnt_id:\t21\nino:\t700\n", keys, NULL);
    make(true, target, "proc/%d/fd/%d", pid, fd);
    make(false, text, "proc/%d/fdinfo/%d", pid, fd);
}

/* The first GPU, a second after the last reading. */
static GpuReading *read_again(void)
{
    counters = counters ? counters : drm_counters_create(root);
    g_ptr_array_set_size(readings, 0);
    drm_counters_read(counters, now_ns += 1000000000, readings);
    return readings->len ? readings->pdata[0] : NULL;
}

#define expect_busy(gpu, engine, share) cr_expect_float_eq(gpu_reading_engine(gpu, engine)->busy, share, 1e-9)

static void hold_i915(int pid, int fd, int id, long render_ms, long video_ms)
{
    hold(pid, fd, "renderD128",
         "drm-driver:\ti915\ndrm-client-id:\t%d\ndrm-pdev:\t0000:00:02.0\ndrm-total-system0:\t9 MiB\n"
         "drm-shared-system0:\t1 MiB\ndrm-resident-system0:\t4096 KiB\ndrm-resident-stolen-system0:\t0\n"
         "drm-engine-render:\t%ld ns\ndrm-engine-copy:\t0 ns\ndrm-engine-video:\t%ld ns\n"
         "drm-engine-capacity-video:\t2\n",
         id, render_ms * 1000000, video_ms * 1000000);
}

Test(drm, i915_engines_are_divided_by_their_capacity)
{
    add_device(0, "i915", "0000:00:02.0");
    make(false, "1150\n", "sys/devices/0000:00:02.0/drm/card0/gt_act_freq_mhz");
    hold_i915(10, 3, 7, 5000, 1000);
    GpuReading *gpu = read_again();
    cr_expect(isnan(gpu_reading_engine(gpu, "render")->busy));
    hold_i915(10, 3, 7, 5250, 2500);
    gpu = read_again();
    cr_expect_str_eq(gpu->name, "i915 0000:00:02.0");
    cr_expect_eq(gpu->engines->len, 3);
    expect_busy(gpu, "render", 0.25);
    expect_busy(gpu, "video", 0.75);
    cr_expect_eq(gpu_reading_user(gpu, 10)->busy, 0.75);
    cr_expect_eq(gpu->used_bytes, 4 * MIB);
    cr_expect_eq(gpu->clock_hz, 1150e6);
}

Test(drm, shared_client_counts_once_for_the_gpu_and_once_for_each_holder)
{
    add_device(0, "i915", "0000:00:02.0");
    GpuReading *gpu = NULL;
    for (long turn = 0; turn < 2; turn++) {
        hold_i915(10, 3, 7, 300 * turn, 0);
        hold_i915(10, 4, 7, 300 * turn, 0);
        hold_i915(11, 3, 7, 300 * turn, 0);
        hold_i915(11, 5, 8, 100 * turn, 0);
        gpu = read_again();
    }
    expect_busy(gpu, "render", 0.4);
    cr_expect_eq(gpu->used_bytes, 8 * MIB);
    cr_expect_eq(gpu->users->len, 2);
    cr_expect_float_eq(gpu_reading_user(gpu, 10)->busy, 0.3, 1e-9);
    cr_expect_eq(gpu_reading_user(gpu, 10)->memory_bytes, 4 * MIB);
    cr_expect_float_eq(gpu_reading_user(gpu, 11)->busy, 0.4, 1e-9);
}

Test(drm, counter_that_steps_back_is_held_at_its_largest)
{
    static const long counts[] = {1000, 400, 900, 1200, 9000};
    static const double shares[] = {0, 0, 0, 0.2, 1};
    add_device(0, "i915", "0000:00:02.0");
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        hold_i915(10, 3, 7, counts[i], 0);
        GpuReading *gpu = read_again();
        if (i > 0)
            expect_busy(gpu, "render", shares[i]);
    }
}

Test(drm, reopened_device_starts_afresh)
{
    add_device(0, "i915", "0000:00:02.0");
    hold_i915(10, 3, 7, 9000, 0);
    read_again();
    hold_i915(10, 3, 8, 100, 0);
    cr_expect(isnan(gpu_reading_user(read_again(), 10)->busy));
    hold_i915(10, 3, 8, 600, 0);
    GpuReading *gpu = read_again();
    expect_busy(gpu, "render", 0.5);
}

Test(drm, xe_cycles_are_a_share_of_the_engines_own_clock)
{
    add_device(0, "xe", "0000:03:00.0");
    make(false, "2400\n", "sys/devices/0000:03:00.0/tile0/gt0/freq0/act_freq");
    GpuReading *gpu = NULL;
    for (long turn = 1; turn <= 2; turn++) {
        hold(10, 3, "card0",
             "drm-driver:\txe\ndrm-client-id:\t3\ndrm-pdev:\t0000:03:00.0\ndrm-total-vram0:\t30 MiB\n"
             "drm-total-gtt:\t2048 KiB\ndrm-cycles-rcs:\t%ld\ndrm-total-cycles-rcs:\t%ld\ndrm-cycles-ccs:\t%ld\n"
             "drm-total-cycles-ccs:\t%ld\ndrm-engine-capacity-ccs:\t4\n",
             1920000 * turn, 19200000 * turn, 38400000 * turn, 19200000 * turn);
        gpu = read_again();
    }
    expect_busy(gpu, "rcs", 0.1);
    expect_busy(gpu, "ccs", 0.5);
    cr_expect_eq(gpu->used_bytes, 32 * MIB);
    cr_expect_eq(gpu->clock_hz, 2400e6);
}

static void hold_amdgpu(int fd, int bus, const char *engines)
{
    hold(10, fd, "renderD128",
         "drm-driver:\tamdgpu\ndrm-client-id:\t42\ndrm-pdev:\t0000:0%d:00.0\npasid:\t32771\n"
         "drm-memory-vram:\t102400 KiB\ndrm-memory-gtt: \t2048 KiB\ndrm-memory-cpu: \t0 KiB\n"
         "amd-requested-vram:\t999999 KiB\n%s",
         bus, engines);
}

Test(drm, amdgpu_engine_appears_when_first_used_and_ids_are_per_device)
{
    add_device(0, "amdgpu", "0000:03:00.0");
    add_device(1, "amdgpu", "0000:04:00.0");
    static const char *const files[][2] = {{"gpu_busy_percent", "93\n"},
                                           {"mem_info_vram_used", "1073741824\n"},
                                           {"mem_info_vram_total", "17179869184\n"},
                                           {"hwmon/hwmon4/freq1_input", "2100000000\n"}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        make(false, files[i][1], "sys/devices/0000:03:00.0/%s", files[i][0]);
    hold_amdgpu(3, 3, "");
    hold_amdgpu(4, 4, "drm-engine-gfx:\t1 ns\n");
    read_again();
    hold_amdgpu(3, 3, "drm-engine-compute:\t600000000 ns\n");
    hold_amdgpu(4, 4, "drm-engine-gfx:\t200000001 ns\n");
    GpuReading *gpu = read_again();
    expect_busy(gpu, "compute", 0.6);
    expect_busy(gpu, "all", 0.93);
    expect_busy((GpuReading *)readings->pdata[1], "gfx", 0.2);
    cr_expect_eq(gpu_reading_user(gpu, 10)->memory_bytes, 102 * MIB);
    cr_expect(gpu->used_bytes == 1024 * MIB && gpu->total_bytes == 16384 * MIB && gpu->clock_hz == 2100e6);

    make(false, "suspended\n", "sys/devices/0000:03:00.0/power/runtime_status");
    cr_expect(isnan(read_again()->clock_hz));
}

Test(drm, mali_says_how_to_turn_its_times_on)
{
    static const struct {
        const char *driver, *engine, *remedy;
    } cases[] = {{"panfrost", "vertex-tiler", "*echo 1 >*/fb000000.gpu/profiling"},
                 {"panthor", "panthor", "*echo 3 >*/fb000000.gpu/profiling"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *engine = cases[i].engine;
        g_clear_pointer(&counters, drm_counters_destroy);
        add_device(0, cases[i].driver, "fb000000.gpu");
        g_autofree char *always = g_strdup_printf("drm-driver:\t%s\ndrm-client-id:\t14\ndrm-maxfreq-%s:\t800000000 Hz\n"
                                                  "drm-curfreq-%s:\t400000000 Hz\ndrm-resident-memory:\t36 MiB\n",
                                                  cases[i].driver, engine, engine);
        make(false, "0\n", "sys/devices/fb000000.gpu/profiling");
        hold(10, 3, "renderD128", "%s", always);
        GpuReading *gpu = read_again();
        cr_expect(g_pattern_match_simple(cases[i].remedy, gpu->remark), "%s", gpu->remark);
        cr_expect(gpu->engines->len == 0 && gpu->clock_hz == 400e6 && gpu->used_bytes == 36 * MIB);

        make(false, "1\n", "sys/devices/fb000000.gpu/profiling");
        hold(10, 3, "renderD128", "%sdrm-engine-%s:\t500000000 ns\ndrm-cycles-%s:\t200000000\n", always, engine,
             engine);
        gpu = read_again();
        cr_expect_null(gpu->remark);
        expect_busy(gpu, engine, 0.5);
    }
}

Test(drm, msm_is_found_by_its_node_or_with_no_sysfs)
{
    make(false, "", "dev/dri/renderD128");
    for (long turn = 0; turn < 4; turn++) {
        if (turn == 2) {
            g_clear_pointer(&counters, drm_counters_destroy);
            add_device(0, "msm_dpu", "ae01000.display-controller");
        }
        hold(10, 3, "renderD128",
             "drm-driver:\tmsm\ndrm-client-id:\t2\ndrm-engine-gpu:\t%ld ns\ndrm-cycles-gpu:\t%ld\n"
             "drm-maxfreq-gpu:\t800000000 Hz\n",
             700000000 * turn, 1000 * turn);
        GpuReading *gpu = read_again();
        cr_assert_eq(readings->len, 1);
        cr_expect_str_eq(gpu->name, turn < 2 ? "msm" : "msm_dpu ae01000.display-controller");
        cr_expect(isnan(gpu->used_bytes));
        if (turn % 2)
            expect_busy(gpu, "gpu", 0.7);
    }
}

Test(drm, figures_that_cannot_be_read_are_not_guessed)
{
    add_device(0, "nvidia", "0000:01:00.0");
    add_device(1, "nouveau", "0000:02:00.0");
    hold(10, 3, "renderD128", "drm-driver:\tnvidia-drm\ndrm-pdev:\t0000:01:00.0\n");
    hold(11, 3, "renderD129", "%s", "");
    hold(12, 3, "renderD129",
         "drm-driver: nouveau\ndrm-engine-a: -1 ns\ndrm-engine-b: 5 ms\ndrm-engine-c: 99999999999999999999 ns\n"
         "drm-engine-: 1 ns\ndrm-total-vram: 18446744073709551615 MiB\ndrm-resident-vram: 1 GiB\ndrm-engine-d");
    make(true, "/dev/null", "proc/13/fd/0");
    read_again();
    GpuReading *gpu = read_again();
    cr_assert_eq(readings->len, 1);
    cr_expect(gpu->engines->len == 0 && gpu->users->len == 2 && isnan(gpu->used_bytes));
    cr_expect_str_eq(gpu->remark, "its driver has given no times for its engines");
}
