#include "report/gpu/device_overlap.h"

static void device_destroy(gpointer device)
{
    g_ptr_array_unref(((DeviceOverlap *)device)->streams);
    g_free(device);
}

GPtrArray *device_overlaps_create(void)
{
    return g_ptr_array_new_with_free_func(device_destroy);
}

static DeviceOverlap *device_of(GPtrArray *devices, GHashTable *index, FunctionTable *table, const DeviceRow *row)
{
    const char *uuid = function_table_text(table, row->uuid);
    DeviceOverlap *device = g_hash_table_lookup(index, uuid);
    if (!device) {
        device = g_new(DeviceOverlap, 1);
        *device = (DeviceOverlap){.name = row->name ? function_table_text(table, row->name) : uuid,
                                  .streams = g_ptr_array_new_with_free_func(g_free)};
        g_ptr_array_add(devices, device);
        g_hash_table_insert(index, (gpointer)uuid, device);
    }
    return device;
}

void device_overlaps_add(GPtrArray *devices, GHashTable *index, const Profile *profile, FunctionTable *table)
{
    g_autofree DeviceOverlap **by_id = g_new0(DeviceOverlap *, profile_count(profile, TABLE_DEVICE) + 1);
    PROFILE_FOR_EACH (StreamRow, row, profile, TABLE_STREAM) {
        DeviceOverlap *device = by_id[row->device];
        if (!device) {
            const DeviceRow *own = profile_row(profile, TABLE_DEVICE, row->device);
            device = by_id[row->device] = device_of(devices, index, table, own);
            device->busy_ns += own->busy_ns;
            device->overlap_ns += own->overlap_ns;
        }
        const ProcessRow *process = row->process ? profile_row(profile, TABLE_PROCESS, row->process) : NULL;
        StreamUse stream = {process ? process->pid : 0, row->number, row->count, row->busy_ns, row->overlap_ns};
        g_ptr_array_add(device->streams, g_memdup2(&stream, sizeof stream));
        device->operations += row->count;
    }
}

static int compare_devices(gconstpointer a, gconstpointer b)
{
    uint64_t left = (*(DeviceOverlap *const *)a)->busy_ns, right = (*(DeviceOverlap *const *)b)->busy_ns;
    return (left < right) - (left > right);
}

static int compare_streams(gconstpointer a, gconstpointer b)
{
    uint64_t left = (*(StreamUse *const *)a)->busy_ns, right = (*(StreamUse *const *)b)->busy_ns;
    return (left < right) - (left > right);
}

void device_overlaps_finish(GPtrArray *devices)
{
    g_ptr_array_sort(devices, compare_devices);
    for (guint i = 0; i < devices->len; i++)
        g_ptr_array_sort(((DeviceOverlap *)devices->pdata[i])->streams, compare_streams);
}
