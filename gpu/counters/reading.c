#include "gpu/counters/reading.h"

static void reading_destroy(gpointer data)
{
    GpuReading *reading = data;
    g_free(reading->name);
    g_free(reading->remark);
    g_array_unref(reading->engines);
    g_array_unref(reading->users);
    g_free(reading);
}

GPtrArray *gpu_readings_create(void)
{
    return g_ptr_array_new_with_free_func(reading_destroy);
}

GpuReading *gpu_readings_add(GPtrArray *readings, char *name)
{
    GpuReading *reading = g_new(GpuReading, 1);
    *reading = (GpuReading){.engines = g_array_new(FALSE, FALSE, sizeof(EngineUse)),
                            .users = g_array_new(FALSE, FALSE, sizeof(GpuUser)),
                            .used_bytes = NAN,
                            .total_bytes = NAN,
                            .clock_hz = NAN,
                            .watts = NAN};
    reading->name = name;
    g_ptr_array_add(readings, reading);
    return reading;
}

EngineUse *gpu_reading_engine(GpuReading *reading, const char *name)
{
    for (guint i = 0; i < reading->engines->len; i++)
        if (g_str_equal(g_array_index(reading->engines, EngineUse, i).name, name))
            return &g_array_index(reading->engines, EngineUse, i);
    EngineUse engine = {.busy = NAN};
    g_strlcpy(engine.name, name, sizeof engine.name);
    g_array_append_val(reading->engines, engine);
    return &g_array_index(reading->engines, EngineUse, reading->engines->len - 1);
}

GpuUser *gpu_reading_user(GpuReading *reading, uint32_t pid)
{
    for (guint i = 0; i < reading->users->len; i++)
        if (g_array_index(reading->users, GpuUser, i).pid == pid)
            return &g_array_index(reading->users, GpuUser, i);
    g_array_append_vals(reading->users, &(GpuUser){pid, false, NAN, NAN}, 1);
    return &g_array_index(reading->users, GpuUser, reading->users->len - 1);
}
