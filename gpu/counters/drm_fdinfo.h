/* The usage that Linux's graphics drivers give for each open device, in /proc/PID/fdinfo. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Longer names and further engines are left out. */
enum { DRM_NAME_SIZE = 32, DRM_MAX_ENGINES = 32 };

typedef enum {
    DRM_BUSY_NS,
    DRM_BUSY_CYCLES,
    DRM_ALL_CYCLES, /* The engine's clock, busy or not. */
    DRM_CAPACITY,   /* How many like engines the figures are the sum of. */
    DRM_MAX_HZ,
    DRM_CURRENT_HZ,
    DRM_FIGURES
} DrmFigure;

typedef struct {
    char name[DRM_NAME_SIZE];
    bool has[DRM_FIGURES];
    uint64_t values[DRM_FIGURES];
} DrmEngine;

typedef struct {
    char driver[DRM_NAME_SIZE], pci_address[DRM_NAME_SIZE]; /* The latter may be empty. */
    bool has_id;
    uint64_t id;
    double memory_bytes; /* Resident, or else allocated, in all regions; NAN if not given. */
    unsigned engine_count;
    DrmEngine engines[DRM_MAX_ENGINES];
} DrmClient;

/* False if it names no driver. Lines that it cannot read are passed over. */
bool drm_fdinfo_parse(const char *text, DrmClient *client);

/* `busy` gets the share of each engine's time that the client used in `elapsed_ns`, or NAN. Counters may step back for
 * a while, so `client` is raised to the counters of `earlier`, and regains any engine that only `earlier` has. */
void drm_client_advance(DrmClient *client, const DrmClient *earlier, uint64_t elapsed_ns, double busy[DRM_MAX_ENGINES]);
