#include "gpu/agent/opencl/mapped_regions.h"

#include <pthread.h>

enum { MAX_REGIONS = 1024 };

typedef struct {
    uintptr_t start;
    size_t size;
    bool written;
} Region;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Region regions[MAX_REGIONS];
static size_t count, left_out;

void mapped_regions_add(const void *start, size_t size, bool written)
{
    pthread_mutex_lock(&lock);
    if (count < MAX_REGIONS)
        regions[count++] = (Region){(uintptr_t)start, size, written};
    else
        left_out++;
    pthread_mutex_unlock(&lock);
}

size_t mapped_regions_remove(const void *start)
{
    pthread_mutex_lock(&lock);
    size_t at = 0, bytes = 0;
    while (at < count && regions[at].start != (uintptr_t)start)
        at++;
    if (at < count) {
        bytes = regions[at].written ? regions[at].size : 0;
        regions[at] = regions[--count];
    } else if (left_out) {
        left_out--;
    }
    pthread_mutex_unlock(&lock);
    return bytes;
}

MemoryKind mapped_regions_memory_kind(const void *address)
{
    pthread_mutex_lock(&lock);
    MemoryKind kind = left_out ? MEMORY_UNKNOWN : MEMORY_PAGEABLE;
    for (size_t at = 0; at < count && kind != MEMORY_PINNED; at++)
        if ((uintptr_t)address - regions[at].start < regions[at].size)
            kind = MEMORY_PINNED;
    pthread_mutex_unlock(&lock);
    return kind;
}
