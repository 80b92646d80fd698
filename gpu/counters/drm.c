#include "gpu/counters/drm.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "gpu/counters/drm_devices.h"
#include "gpu/counters/drm_fdinfo.h"

#define NODE_FOLDER "/dev/dri/"

/* One open device, which any number of descriptors in any number of processes may share. */
typedef struct {
    DrmClient counters;
    double busy[DRM_MAX_ENGINES];
    uint32_t last_pid;
} Client;

/* One process's hold on such a client. */
typedef struct {
    uint32_t pid;
    int device;
    const Client *client;
    bool is_first;
} Hold;

struct DrmCounters {
    char *root;
    GPtrArray *devices;
    GHashTable *clients; /* By device and id. */
    uint64_t time_ns;
};

typedef struct {
    DrmCounters *counters;
    GHashTable *earlier;
    uint64_t elapsed_ns;
    GArray *holds; /* A process's holds are adjacent. */
    bool saw_hidden_process;
} Scan;

static GHashTable *clients_create(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

/* NVIDIA's own driver gives no usage through DRM. */
static bool is_nvidias(const DrmDevice *device)
{
    return g_str_has_prefix(device->driver, "nvidia");
}

DrmCounters *drm_counters_create(const char *root)
{
    DrmCounters *counters = g_new(DrmCounters, 1);
    *counters = (DrmCounters){g_strdup(root), drm_devices_list(root), clients_create(), 0};
    return counters;
}

void drm_counters_destroy(DrmCounters *counters)
{
    if (!counters)
        return;
    g_free(counters->root);
    g_ptr_array_unref(counters->devices);
    g_hash_table_unref(counters->clients);
    g_free(counters);
}

static Client *client_create(const Scan *scan, const char *key, const DrmClient *parsed)
{
    Client *client = g_memdup2(&(Client){.counters = *parsed}, sizeof *client);
    for (int i = 0; i < DRM_MAX_ENGINES; i++)
        client->busy[i] = NAN;
    const Client *earlier = g_hash_table_lookup(scan->earlier, key);
    if (earlier)
        drm_client_advance(&client->counters, &earlier->counters, scan->elapsed_ns, client->busy);
    return client;
}

static void add_descriptor(Scan *scan, uint32_t pid, const char *fd, const char *node)
{
    DrmCounters *counters = scan->counters;
    g_autofree char *path = g_strdup_printf("%s/proc/%u/fdinfo/%s", counters->root, pid, fd), *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return;
    DrmClient parsed;
    bool has_driver = drm_fdinfo_parse(text, &parsed);
    int device = drm_devices_find(counters->devices, counters->root, parsed.pci_address, node);
    /* A display controller has clients too, but no engines. */
    if (device < 0 && has_driver && parsed.engine_count > 0)
        device = drm_devices_add_unlisted(counters->devices, parsed.driver, parsed.pci_address);
    if (device < 0)
        return;

    g_autofree char *key = parsed.has_id ? g_strdup_printf("%d %" G_GUINT64_FORMAT, device, parsed.id)
                                         : g_strdup_printf("%d %u %s", device, pid, fd);
    Client *client = g_hash_table_lookup(counters->clients, key);
    bool is_first = !client;
    if (is_first) {
        client = client_create(scan, key, &parsed);
        g_hash_table_insert(counters->clients, g_steal_pointer(&key), client);
    }
    if (client->last_pid != pid)
        g_array_append_vals(scan->holds, &(Hold){pid, device, client, is_first}, 1);
    client->last_pid = pid;
}

static void scan_process(Scan *scan, uint32_t pid)
{
    g_autofree char *path = g_strdup_printf("%s/proc/%u/fd", scan->counters->root, pid);
    DIR *folder = opendir(path);
    if (!folder) {
        scan->saw_hidden_process |= errno == EACCES;
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char target[64] = "";
        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) > 0 &&
            g_str_has_prefix(target, NODE_FOLDER))
            add_descriptor(scan, pid, entry->d_name, target + strlen(NODE_FOLDER));
    }
    closedir(folder);
}

/* Looking at every descriptor of the machine is not cheap. */
static bool may_have_clients(const DrmCounters *counters)
{
    for (guint i = 0; i < counters->devices->len; i++)
        if (!is_nvidias(counters->devices->pdata[i]))
            return true;
    g_autofree char *nodes = g_build_filename(counters->root, NODE_FOLDER, NULL);
    return counters->devices->len == 0 && g_file_test(nodes, G_FILE_TEST_IS_DIR);
}

static void scan_processes(Scan *scan)
{
    g_autofree char *path = g_build_filename(scan->counters->root, "proc", NULL);
    g_autoptr(GDir) folder = may_have_clients(scan->counters) ? g_dir_open(path, 0, NULL) : NULL;
    guint64 pid;
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_ascii_string_to_unsigned(name, 10, 1, G_MAXINT, &pid, NULL))
            scan_process(scan, pid);
}

static void add_engines(GpuReading *sum, const Client *client)
{
    for (unsigned i = 0; i < client->counters.engine_count; i++) {
        const DrmEngine *engine = &client->counters.engines[i];
        if (engine->has[DRM_CURRENT_HZ])
            sum->clock_hz = (double)engine->values[DRM_CURRENT_HZ];
        if (!engine->has[DRM_BUSY_NS] && !engine->has[DRM_BUSY_CYCLES])
            continue;
        double *busy = &gpu_reading_engine(sum, engine->name)->busy;
        figure_add(busy, client->busy[i]);
        *busy = *busy > 1 ? 1 : *busy;
    }
}

static void add_users(GpuReading *reading, int device, const GArray *holds)
{
    g_autoptr(GPtrArray) scratch = gpu_readings_create();
    GpuReading *own = NULL; /* The engines of the process at hand. */
    double used_bytes = NAN;
    for (guint i = 0, pid = 0; i < holds->len; i++) {
        const Hold *hold = &g_array_index(holds, Hold, i);
        if (hold->device != device)
            continue;
        if (!own || hold->pid != pid)
            own = gpu_readings_add(scratch, NULL);
        pid = hold->pid;
        add_engines(own, hold->client);
        GpuUser *user = gpu_reading_user(reading, pid);
        figure_add(&user->memory_bytes, hold->client->counters.memory_bytes);
        for (guint j = 0; j < own->engines->len; j++)
            user->busy = fmax(user->busy, g_array_index(own->engines, EngineUse, j).busy);
        if (hold->is_first) {
            add_engines(reading, hold->client);
            figure_add(&used_bytes, hold->client->counters.memory_bytes);
        }
    }
    reading->used_bytes = isnan(reading->used_bytes) ? used_bytes : reading->used_bytes;
}

void drm_counters_read(DrmCounters *counters, uint64_t now_ns, GPtrArray *readings)
{
    g_autoptr(GHashTable) earlier = counters->clients;
    g_autoptr(GArray) holds = g_array_new(FALSE, FALSE, sizeof(Hold));
    Scan scan = {counters, earlier, now_ns - counters->time_ns, holds, false};
    counters->clients = clients_create();
    counters->time_ns = now_ns;
    scan_processes(&scan);
    for (guint i = 0; i < counters->devices->len; i++) {
        if (is_nvidias(counters->devices->pdata[i]))
            continue;
        GpuReading *reading = drm_device_read(counters->devices->pdata[i], readings);
        add_users(reading, (int)i, holds);
        if (!reading->remark && reading->users->len > 0 && reading->engines->len == 0)
            reading->remark = g_strdup("its driver has given no times for its engines");
        else if (!reading->remark && scan.saw_hidden_process)
            reading->remark = g_strdup("the processes of other users are not counted");
    }
}
