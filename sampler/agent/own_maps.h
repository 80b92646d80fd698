/* The line of the process's own /proc maps that covers an address. Signal-safe. */
#pragma once
#include <linux/limits.h>

#include "sampler/agent/bare.h"

typedef struct {
    uint64_t start, end;
    uint32_t size;
    char text[PATH_MAX + 128]; /* With no newline. */
    char chunk[4096];          /* Private. */
} MapsLine;

bool own_maps_find(uint64_t address, MapsLine *line);
