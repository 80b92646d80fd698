/* Keeps an agent's raw records and device binaries in a folder, so that a run on a GPU can be joined again without one.
 * Each process gives NAME.records, and NAME.KEY for each binary. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#include "base/channel/receiver.h"

typedef struct RecordLog RecordLog;

/* NAME is the base name of `stem`. The calls that follow take NULL, for no log. */
RecordLog *record_log_create(const char *folder, const char *stem, uint32_t pid);
void record_log_write(RecordLog *log, uint32_t type, const void *payload, size_t size);
void record_log_attach(RecordLog *log, uint64_t key, GBytes *bytes);

/* False if anything could not be written. */
bool record_log_close(RecordLog *log);

/* Feeds the log at `path` to `handler`, as one stream. */
bool record_log_replay(const char *path, ReceiverHandler handler, GError **error);
