#include "gpu/timeline/device_shares.h"

#include "base/number_table.h"

/* A device's sums since the run began. A kernel's share is how much they grow while it runs. */
typedef struct {
    uint64_t time_ns, alone_ns;
    double launch_share_ns;
} Clocks;

typedef struct {
    unsigned launches, kernels; /* That are running. */
    Clocks clocks;
} Device;

typedef struct {
    DeviceShareRow row;
    unsigned launches;
    Clocks since;
    double share_ns;
} Kernel;

struct DeviceShares {
    ProfileBuilder *builder;
    GArray *devices;   /* By row. */
    GArray *is_kernel; /* By task row. */
    GPtrArray *kernels;
    GHashTable *by_row; /* set of Kernel */
};

static guint kernel_hash(gconstpointer data)
{
    const DeviceShareRow *row = &((const Kernel *)data)->row;
    return number_key_hash(PAIR_KEY(row->process, row->task)) + row->device;
}

static gboolean kernel_equal(gconstpointer a, gconstpointer b)
{
    const DeviceShareRow *left = &((const Kernel *)a)->row, *right = &((const Kernel *)b)->row;
    return left->process == right->process && left->device == right->device && left->task == right->task;
}

DeviceShares *device_shares_create(ProfileBuilder *builder)
{
    DeviceShares *shares = g_new(DeviceShares, 1);
    *shares = (DeviceShares){
        .builder = builder,
        .devices = g_array_new(FALSE, TRUE, sizeof(Device)),
        .is_kernel = g_array_new(FALSE, TRUE, sizeof(bool)),
        .kernels = g_ptr_array_new_with_free_func(g_free),
        .by_row = g_hash_table_new(kernel_hash, kernel_equal),
    };
    return shares;
}

void device_shares_destroy(DeviceShares *shares)
{
    if (!shares)
        return;
    g_array_unref(shares->devices);
    g_array_unref(shares->is_kernel);
    g_ptr_array_unref(shares->kernels);
    g_hash_table_unref(shares->by_row);
    g_free(shares);
}

void device_shares_note_kernel(DeviceShares *shares, ProfileId task)
{
    if (task >= shares->is_kernel->len)
        g_array_set_size(shares->is_kernel, task + 1);
    g_array_index(shares->is_kernel, bool, task) = true;
}

static Kernel *kernel_of(DeviceShares *shares, const Span *operation)
{
    const StreamRow *stream = profile_builder_row(shares->builder, TABLE_STREAM, operation->stream);
    Kernel key = {.row = {.process = stream->process, .device = stream->device, .task = operation->task}};
    Kernel *kernel = g_hash_table_lookup(shares->by_row, &key);
    if (!kernel) {
        g_ptr_array_add(shares->kernels, kernel = g_memdup2(&key, sizeof key));
        g_hash_table_add(shares->by_row, kernel);
        g_array_set_size(shares->devices, MAX(shares->devices->len, stream->device + 1));
    }
    return kernel;
}

static void change_launches(DeviceShares *shares, const Span *operation, uint64_t time_ns, int change)
{
    if (operation->task >= shares->is_kernel->len || !g_array_index(shares->is_kernel, bool, operation->task))
        return;
    Kernel *kernel = kernel_of(shares, operation);
    Device *device = &g_array_index(shares->devices, Device, kernel->row.device);
    Clocks *now = &device->clocks;
    uint64_t passed_ns = time_ns - now->time_ns;
    now->time_ns = time_ns;
    now->alone_ns += device->kernels == 1 ? passed_ns : 0;
    now->launch_share_ns += device->launches ? (double)passed_ns / device->launches : 0;

    kernel->row.total_ns += kernel->launches * (time_ns - kernel->since.time_ns);
    kernel->row.alone_ns += kernel->launches ? now->alone_ns - kernel->since.alone_ns : 0;
    kernel->share_ns += kernel->launches * (now->launch_share_ns - kernel->since.launch_share_ns);
    kernel->since = *now;

    device->kernels -= kernel->launches > 0;
    kernel->launches += change;
    device->launches += change;
    device->kernels += kernel->launches > 0;
}

void device_shares_begin(DeviceShares *shares, const Span *operation, uint64_t time_ns)
{
    change_launches(shares, operation, time_ns, 1);
}

void device_shares_end(DeviceShares *shares, const Span *operation, uint64_t time_ns)
{
    change_launches(shares, operation, time_ns, -1);
}

void device_shares_finish(DeviceShares *shares)
{
    for (guint i = 0; i < shares->kernels->len; i++) {
        Kernel *kernel = shares->kernels->pdata[i];
        kernel->row.share_ns = (uint64_t)MIN(kernel->share_ns + 0.5, (double)kernel->row.total_ns);
        profile_builder_add(shares->builder, TABLE_DEVICE_SHARE, &kernel->row);
    }
}
