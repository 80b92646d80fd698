/* Tells gpprof which files the program has loaded, so that launch stacks can be named with no sampler. Thread-safe. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Sends every executable segment, if a library has come or gone since the last call. False if records were lost. */
bool mappings_send_if_changed(void);

/* How many libraries have been unloaded. */
uint64_t mappings_count_unloads(void);
