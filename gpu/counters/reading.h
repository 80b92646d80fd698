/* What a GPU's driver says of it at one moment. A figure that it does not give is NAN. Text may be any bytes. */
#pragma once
#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char name[32];
    double busy; /* From 0 to 1: since the last reading, or in the driver's own latest window. */
} EngineUse;

typedef struct {
    uint32_t pid;
    bool is_foreign; /* Its pid is of another namespace, so it is not the process that has that number here. */
    double busy;     /* On its busiest engine. */
    double memory_bytes;
} GpuUser;

typedef struct {
    char *name;
    char *remark;    /* Why figures are missing, or NULL. */
    GArray *engines; /* EngineUse */
    GArray *users;   /* GpuUser */
    double used_bytes, total_bytes, clock_hz, watts;
} GpuReading;

/* Makes an array that frees its GpuReadings. The next function appends a new reading, which takes `name`. */
GPtrArray *gpu_readings_create(void);
GpuReading *gpu_readings_add(GPtrArray *readings, char *name);

/* These find an entry or add one, which is borrowed until the next is added. */
EngineUse *gpu_reading_engine(GpuReading *reading, const char *name);
GpuUser *gpu_reading_user(GpuReading *reading, uint32_t pid);

/* Adds to a figure that may not be known yet. */
static inline void figure_add(double *figure, double more)
{
    *figure = isnan(*figure) ? more : isnan(more) ? *figure : *figure + more;
}
