#include "gpu/join/record_log.h"

#include <stdio.h>

#include "gpu/join/attachment.h"

#define LOG_SUFFIX ".records"

typedef struct {
    char magic[8];
    uint32_t version, pid;
} LogHeader;

typedef struct {
    uint32_t type, size;
} EntryHeader;

static const char LOG_MAGIC[8] = "gpprofR";

struct RecordLog {
    char *stem;
    FILE *file;
    bool failed;
};

static void write_bytes(RecordLog *log, const void *bytes, size_t size)
{
    log->failed |= !log->file || fwrite(bytes, 1, size, log->file) != size;
}

RecordLog *record_log_create(const char *folder, const char *stem, uint32_t pid)
{
    RecordLog *log = g_new0(RecordLog, 1);
    g_autofree char *name = g_path_get_basename(stem);
    log->stem = g_build_filename(folder, name, NULL);
    g_autofree char *path = g_strconcat(log->stem, LOG_SUFFIX, NULL);
    log->file = fopen(path, "wxe");

    LogHeader header = {.version = RING_VERSION, .pid = pid};
    memcpy(header.magic, LOG_MAGIC, sizeof LOG_MAGIC);
    write_bytes(log, &header, sizeof header);
    return log;
}

void record_log_write(RecordLog *log, uint32_t type, const void *payload, size_t size)
{
    if (!log)
        return;
    write_bytes(log, &(EntryHeader){type, size}, sizeof(EntryHeader));
    write_bytes(log, payload, size);
}

void record_log_attach(RecordLog *log, uint64_t key, GBytes *bytes)
{
    if (log)
        log->failed |= !attachment_write(log->stem, key, bytes);
}

bool record_log_close(RecordLog *log)
{
    if (!log)
        return true;
    bool written = log->file && fclose(log->file) == 0 && !log->failed;
    g_free(log->stem);
    g_free(log);
    return written;
}

bool record_log_replay(const char *path, ReceiverHandler handler, GError **error)
{
    g_autofree char *bytes = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &bytes, &size, error))
        return false;
    const LogHeader *header = (const void *)bytes;
    if (!g_str_has_suffix(path, LOG_SUFFIX) || size < sizeof *header ||
        memcmp(header->magic, LOG_MAGIC, sizeof LOG_MAGIC) != 0 || header->version != RING_VERSION) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "%s is not a log of this gpprof's GPU records", path);
        return false;
    }

    g_autofree char *stem = g_strndup(path, strlen(path) - strlen(LOG_SUFFIX));
    g_autofree char *payload = g_malloc(RING_MAX_PAYLOAD + 1);
    void *stream = handler.open(handler.context, header->pid, stem);
    gsize at = sizeof *header;
    for (EntryHeader entry; size - at >= sizeof entry; at += sizeof entry + entry.size) {
        memcpy(&entry, bytes + at, sizeof entry);
        if (entry.size > RING_MAX_PAYLOAD || entry.size > size - at - sizeof entry)
            break;
        memcpy(payload, bytes + at + sizeof entry, entry.size);
        payload[entry.size] = '\0';
        handler.record(stream, entry.type, payload, entry.size);
    }
    handler.close(stream, at < size);
    return true;
}
