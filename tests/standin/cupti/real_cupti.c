#include "real_cupti.h"

#include <cupti_pcsampling.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "../common/allocator.h"
#include "../common/support.h"

typedef struct {
    uint64_t hash, crc;
} KnownCrc;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __typeof__(cuptiGetCubinCrc) *get_crc;
static __typeof__(cuptiGetSassToSourceCorrelation) *get_line;
static KnownCrc *known;
static size_t known_count;

static void library_open(void)
{
    void *library = dlopen(REAL_CUPTI_PATH, RTLD_NOW | RTLD_LOCAL);
    get_line = library ? dlsym(library, "cuptiGetSassToSourceCorrelation") : NULL;
    get_crc = get_line ? dlsym(library, "cuptiGetCubinCrc") : NULL;
    if (!get_line)
        fputs("stand-in: cannot use " REAL_CUPTI_PATH ", so stall comments are ignored\n", stderr);
}

static void library_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    leaks_ignore_begin();
    pthread_once(&once, library_open);
    pthread_mutex_lock(&lock);
}

static void library_unlock(void)
{
    pthread_mutex_unlock(&lock);
    leaks_ignore_end();
}

uint64_t real_cupti_crc(const void *cubin, size_t size)
{
    uint64_t hash = hash_bytes(cubin, size);
    library_lock();
    size_t i = 0;
    while (i < known_count && known[i].hash != hash)
        i++;
    if (i == known_count) {
        CUpti_GetCubinCrcParams request = {CUpti_GetCubinCrcParamsSize, size, cubin, (uint32_t)hash};
        if (get_crc && get_crc(&request) != CUPTI_SUCCESS)
            standin_fail("the real libcupti gives no checksum for a cubin");
        known = memory_extend(known, known_count, sizeof *known);
        known[known_count++] = (KnownCrc){hash, request.cubinCrc};
    }
    uint64_t crc = known[i].crc;
    library_unlock();
    return crc;
}

uint32_t real_cupti_line(const void *cubin, size_t size, const char *function, uint64_t offset, char **path)
{
    CUpti_GetSassToSourceCorrelationParams request = {.size = CUpti_GetSassToSourceCorrelationParamsSize,
                                                      .cubin = cubin,
                                                      .cubinSize = size,
                                                      .functionName = function,
                                                      .pcOffset = offset};
    library_lock();
    bool is_known = get_line && get_line(&request) == CUPTI_SUCCESS && request.fileName && request.lineNumber;
    library_unlock();
    if (is_known) {
        bool has_folder = request.fileName[0] != '/' && request.dirName && request.dirName[0];
        if (asprintf(path, "%s%s%s", has_folder ? request.dirName : "", has_folder ? "/" : "", request.fileName) < 0)
            standin_fail("out of memory");
    }
    free(request.fileName);
    free(request.dirName);
    return is_known ? request.lineNumber : 0;
}
