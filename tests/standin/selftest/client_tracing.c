/* The client's activity records, which it walks with NVIDIA's own cuptiActivityGetNextRecord as well. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "client.h"

/* Small, so that buffers fill. */
enum { BUFFER_BYTES = 2048 };

static __typeof__(cuptiActivityGetNextRecord) *real_next_record;
static atomic_ulong counts[CUPTI_ACTIVITY_KIND_COUNT], graph_kernels, untimed;

static void buffer_request(uint8_t **buffer, size_t *size, size_t *max_records)
{
    static uint64_t aligned[BUFFER_BYTES];
    if (mistake_is("misaligned-buffer"))
        *buffer = (uint8_t *)aligned + 4;
    else
        *buffer = mistake_is("refused-buffer") ? NULL : malloc(BUFFER_BYTES);
    *size = BUFFER_BYTES;
    *max_records = 0;
}

static void buffer_complete(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    (void)context, (void)stream, (void)size;
    CUpti_Activity *record = NULL, *real_record = NULL;
    while (used > 0) {
        CUptiResult result = cuptiActivityGetNextRecord(buffer, used, &record);
        if (real_next_record(buffer, used, &real_record) != result ||
            (result == CUPTI_SUCCESS && record != real_record)) {
            fputs("the real CUPTI walks this buffer differently\n", stderr);
            abort();
        }
        if (result != CUPTI_SUCCESS)
            break;
        counts[record->kind]++;
        if (record->kind == CUPTI_ACTIVITY_KIND_DEVICE) {
            const CUpti_ActivityDevice5 *device = (const void *)record;
            if (!device->isCudaVisible)
                printf("device record %lu hides id %u: %s\n", counts[record->kind], device->id, device->name);
        }
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
            const CUpti_ActivityKernel9 *kernel = (const void *)record;
            graph_kernels += kernel->graphId != 0;
            untimed += kernel->end <= kernel->start;
        }
    }
    free(buffer);
}

void tracing_begin(void)
{
    real_next_record = dlsym(dlopen(REAL_CUPTI_PATH, RTLD_NOW | RTLD_LOCAL), "cuptiActivityGetNextRecord");
    if (!real_next_record || real_next_record == cuptiActivityGetNextRecord)
        abort();
    cuptiActivityRegisterCallbacks(buffer_request, buffer_complete);
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_DEVICE);
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY);
    if (!mistake_is("no-memsets"))
        cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMSET);
}

void tracing_end(void)
{
    size_t dropped = 0;
    SUCCEEDS(cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped);
    printf("devices %lu, kernels %lu, in graphs %lu, copies %lu, memsets %lu, untimed %lu, dropped %zu\n",
           counts[CUPTI_ACTIVITY_KIND_DEVICE], counts[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL], graph_kernels,
           counts[CUPTI_ACTIVITY_KIND_MEMCPY], counts[CUPTI_ACTIVITY_KIND_MEMSET], untimed, dropped);
}
