/* The files in which an agent hands over what is too large for a record. They lie beside its ring or its log, whose
 * paths begin with `stem`. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* NULL if it cannot be read. */
GBytes *attachment_read(const char *stem, uint64_t key);

bool attachment_write(const char *stem, uint64_t key, GBytes *bytes);
