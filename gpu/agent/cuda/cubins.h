/* Hands the cubins that the driver loads to gpprof, under the checksum by which PC samples name them. Thread-safe. */
#pragma once
#include <stddef.h>

/* Only copies: it runs inside the driver, and `bytes` is gone afterwards. */
void cubins_keep(const void *bytes, size_t size);

/* Sends and frees the cubins that were kept. Do not call it from a module callback. */
void cubins_send(void);
