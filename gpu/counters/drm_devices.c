#include "gpu/counters/drm_devices.h"

#include <glob.h>
#include <stdlib.h>

static void device_destroy(gpointer data)
{
    DrmDevice *device = data;
    g_free(device->folder);
    g_free(device->driver);
    g_free(device->pci_address);
    g_free(device);
}

/* The text of the first file that matches, or NULL. */
static char *read_match(const char *folder, const char *pattern)
{
    g_autofree char *path = g_build_filename(folder, pattern, NULL);
    glob_t found;
    char *text = NULL;
    if (glob(path, 0, NULL, &found) == 0)
        g_file_get_contents(found.gl_pathv[0], &text, NULL, NULL);
    globfree(&found);
    return text;
}

static double read_number(const char *folder, const char *pattern)
{
    g_autofree char *text = read_match(folder, pattern);
    return text && g_ascii_isdigit(*text) ? (double)g_ascii_strtoull(text, NULL, 10) : NAN;
}

static char *uevent_value(char **lines, const char *key)
{
    const char *value = g_environ_getenv(lines, key);
    return g_strdup(value ? value : "");
}

static char *folder_of_node(const char *root, const char *node)
{
    g_autofree char *link = g_build_filename(root, "sys/class/drm", node, "device", NULL);
    return realpath(link, NULL);
}

GPtrArray *drm_devices_list(const char *root)
{
    GPtrArray *devices = g_ptr_array_new_with_free_func(device_destroy);
    g_autofree char *pattern = g_build_filename(root, "sys/class/drm/renderD*", NULL);
    glob_t nodes = {0};
    glob(pattern, 0, NULL, &nodes);
    for (size_t i = 0; i < nodes.gl_pathc; i++) {
        g_autofree char *folder = folder_of_node(root, basename(nodes.gl_pathv[i]));
        g_autofree char *uevent = folder ? read_match(folder, "uevent") : NULL;
        g_auto(GStrv) lines = g_strsplit(uevent ? uevent : "", "\n", 0);
        /* Devices with no driver on a bus are virtual: vgem, or the partitions that amdgpu keeps in reserve. */
        if (!g_environ_getenv(lines, "DRIVER") || g_str_equal(g_environ_getenv(lines, "DRIVER"), "faux_driver"))
            continue;
        DrmDevice device = {g_steal_pointer(&folder), uevent_value(lines, "DRIVER"),
                            uevent_value(lines, "PCI_SLOT_NAME")};
        g_ptr_array_add(devices, g_memdup2(&device, sizeof device));
    }
    globfree(&nodes);
    return devices;
}

int drm_devices_find(const GPtrArray *devices, const char *root, const char *pci_address, const char *node)
{
    g_autofree char *folder = *pci_address ? NULL : folder_of_node(root, node);
    for (guint i = 0; i < devices->len; i++) {
        const DrmDevice *device = devices->pdata[i];
        if (*pci_address ? g_str_equal(device->pci_address, pci_address)
                         : folder && g_strcmp0(device->folder, folder) == 0)
            return (int)i;
    }
    return -1;
}

int drm_devices_add_unlisted(GPtrArray *devices, const char *driver, const char *pci_address)
{
    for (guint i = 0; i < devices->len; i++) {
        const DrmDevice *device = devices->pdata[i];
        if (g_str_equal(device->driver, driver) && g_str_equal(device->pci_address, pci_address))
            return (int)i;
    }
    g_ptr_array_add(devices, g_memdup2(&(DrmDevice){NULL, g_strdup(driver), g_strdup(pci_address)}, sizeof(DrmDevice)));
    return (int)devices->len - 1;
}

static double read_clock_hz(const char *folder)
{
    static const struct {
        const char *pattern;
        double hz;
    } places[] = {
        {"hwmon/hwmon*/freq1_input", 1},    /* amdgpu */
        {"drm/card*/gt_act_freq_mhz", 1e6}, /* i915 */
        {"tile0/gt0/freq0/act_freq", 1e6},  /* xe */
        {"devfreq/*/cur_freq", 1},          /* Mali and others on a chip with the CPU */
    };
    double hz = NAN;
    for (size_t i = 0; i < G_N_ELEMENTS(places) && isnan(hz); i++)
        hz = read_number(folder, places[i].pattern) * places[i].hz;
    return hz;
}

GpuReading *drm_device_read(const DrmDevice *device, GPtrArray *readings)
{
    const char *folder = device->folder;
    const char *place = *device->pci_address || !folder ? device->pci_address : basename(folder);
    GpuReading *reading = gpu_readings_add(readings, g_strchomp(g_strconcat(device->driver, " ", place, NULL)));
    if (!folder)
        return reading;
    if (read_number(folder, "profiling") == 0)
        reading->remark = g_strdup_printf("for the engines' times, run as root: echo %d >%s/profiling",
                                          g_str_equal(device->driver, "panthor") ? 3 : 1, folder);
    reading->used_bytes = read_number(folder, "mem_info_vram_used");
    reading->total_bytes = read_number(folder, "mem_info_vram_total");

    /* Reading the figures of a suspended device would wake it. */
    g_autofree char *power = read_match(folder, "power/runtime_status");
    if (power && g_str_has_prefix(power, "suspended"))
        return reading;
    reading->clock_hz = read_clock_hz(folder);
    double percent = read_number(folder, "gpu_busy_percent");
    if (!isnan(percent))
        gpu_reading_engine(reading, "all")->busy = percent / 100;
    return reading;
}
