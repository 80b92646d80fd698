#include "ledger.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "../common/allocator.h"

typedef struct {
    const char *name, *reason;
    uint32_t line;
    uint64_t count, untimed, ns, bytes;
} Entry;

/* Operations and samples have a lock each, or the ledger would order a client's deliveries and drains. */
typedef struct {
    pthread_mutex_t lock;
    Entry *entries;
    size_t count;
} Table;

static const char *const COPY_NAMES[] = {
    [CUPTI_ACTIVITY_MEMCPY_KIND_HTOD] = "memcpy HtoD",
    [CUPTI_ACTIVITY_MEMCPY_KIND_DTOH] = "memcpy DtoH",
};

static Table operations = {.lock = PTHREAD_MUTEX_INITIALIZER}, stalls = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void table_add(Table *table, const Entry *addition)
{
    pthread_mutex_lock(&table->lock);
    size_t i = 0;
    while (i < table->count &&
           (table->entries[i].line != addition->line || table->entries[i].reason != addition->reason ||
            strcmp(table->entries[i].name, addition->name) != 0))
        i++;
    if (i == table->count) {
        table->entries = memory_extend(table->entries, table->count, sizeof *addition);
        table->entries[table->count++] = *addition;
    } else {
        table->entries[i].count += addition->count;
        table->entries[i].untimed += addition->untimed;
        table->entries[i].ns += addition->ns;
        table->entries[i].bytes += addition->bytes;
    }
    pthread_mutex_unlock(&table->lock);
}

void ledger_add_operation(const Operation *operation)
{
    bool is_timed = operation->end_ns > operation->start_ns;
    Entry entry = {.count = 1, .untimed = !is_timed, .ns = is_timed ? operation->end_ns - operation->start_ns : 0};
    if (operation->kind == OPERATION_KERNEL) {
        entry.name = operation->kernel.function->name;
    } else {
        entry.name = operation->kind == OPERATION_MEMSET ? "memset" : COPY_NAMES[operation->transfer.direction];
        entry.bytes = operation->transfer.bytes;
    }
    table_add(&operations, &entry);
}

void ledger_add_samples(const char *kernel, uint32_t line, const char *reason, uint64_t samples)
{
    table_add(&stalls, &(Entry){.name = kernel, .reason = reason, .line = line, .count = samples});
}

static void table_write(Table *table, FILE *file)
{
    pthread_mutex_lock(&table->lock);
    for (size_t i = 0; i < table->count; i++) {
        const Entry *entry = &table->entries[i];
        if (entry->reason)
            fprintf(file, "{\"kernel\": \"%s\", \"line\": %u, \"reason\": \"%s\", \"samples\": %" PRIu64 "}\n",
                    entry->name, entry->line, entry->reason, entry->count);
        else
            fprintf(file,
                    "{\"op\": \"%s\", \"count\": %" PRIu64 ", \"ns\": %" PRIu64 ", \"bytes\": %" PRIu64
                    ", \"untimed\": %" PRIu64 "}\n",
                    entry->name, entry->count, entry->ns, entry->bytes, entry->untimed);
    }
    pthread_mutex_unlock(&table->lock);
}

void ledger_write(void)
{
    const char *path = getenv("STANDIN_LEDGER");
    if (!path || !*path)
        return;
    FILE *file = fopen(path, "ae");
    if (!file)
        standin_fail("cannot open the ledger %s: %m", path);
    /* Several processes may share the file. */
    flock(fileno(file), LOCK_EX);
    table_write(&operations, file);
    table_write(&stalls, file);
    if (fclose(file) != 0)
        standin_fail("cannot write the ledger %s: %m", path);
}
