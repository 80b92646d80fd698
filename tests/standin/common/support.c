#include "support.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct KeptBlock {
    struct KeptBlock *next;
    max_align_t content[];
} KeptBlock;

static const char *const FAULT_NAMES[] = {
    [FAULT_NO_PERMISSION] = "no-permission",
    [FAULT_SUBSCRIBED] = "subscribed",
    [FAULT_DRIVER_MISMATCH] = "driver-mismatch",
    [FAULT_COUNTERS_BUSY] = "counters-busy",
    [FAULT_OTHER_PROCESS] = "other-process",
    [FAULT_BUFFER_FULL] = "buffer-full",
    [FAULT_NO_SAMPLES] = "no-samples",
    [FAULT_DROPPED_RECORDS] = "dropped-records",
    [FAULT_BAD_TIMES] = "bad-times",
    [FAULT_DISABLE_HANGS] = "disable-hangs",
    [FAULT_WRAP_IDS] = "wrap-ids",
    [FAULT_LOSE_LAUNCH] = "lose-launch",
    [FAULT_SLOW_RECORDS] = "slow-records",
    [FAULT_WRONG_LINE] = "wrong-line",
    [FAULT_TRACING_STOPS] = "tracing-stops",
    [FAULT_GET_DATA_HANGS] = "get-data-hangs",
    [FAULT_DROPPED_SAMPLES] = "dropped-samples",
    [FAULT_HIDDEN_DEVICE] = "hidden-device",
    [FAULT_NO_MIGRATIONS] = "no-migrations",
    [FAULT_SLOW_TEARDOWN] = "slow-teardown",
};

static bool faults[COUNT_OF(FAULT_NAMES)];
/* Only leak checkers follow this list. */
static _Atomic(KeptBlock *) kept_blocks;

static void faults_parse(void)
{
    const char *list = getenv("STANDIN_FAULT");
    while (list && *list) {
        size_t length = strcspn(list, ","), fault = 0;
        while (fault < COUNT_OF(faults) &&
               (strlen(FAULT_NAMES[fault]) != length || strncmp(FAULT_NAMES[fault], list, length) != 0))
            fault++;
        if (fault == COUNT_OF(faults))
            standin_fail("STANDIN_FAULT names the unknown fault '%.*s'", (int)length, list);
        faults[fault] = true;
        list += length + (list[length] == ',');
    }
}

bool fault_is_on(Fault fault)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, faults_parse);
    return faults[fault];
}

double setting_read(const char *variable, double fallback, double lowest, double highest)
{
    const char *text = getenv(variable);
    if (!text || !*text)
        return fallback;
    char *end;
    double value = strtod(text, &end);
    if (*end || !(value >= lowest && value <= highest))
        standin_fail("%s is '%s', not a number from %g to %g", variable, text, lowest, highest);
    return value;
}

uint64_t clock_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

uint64_t hash_mix(uint64_t value)
{
    for (int round = 0; round < 3; round++) {
        value = (value + 1) * 0x9e3779b97f4a7c15;
        value ^= value >> 31;
    }
    return value;
}

uint64_t hash_bytes(const void *bytes, size_t size)
{
    uint64_t hash = size;
    for (size_t i = 0; i < size; i++)
        hash = hash * 1000003 + ((const uint8_t *)bytes)[i];
    return hash_mix(hash);
}

void array_scramble(void *array, size_t count, size_t element_size)
{
    uint8_t *bytes = array;
    for (; count > 1; count--) {
        uint8_t *chosen = bytes + hash_mix(count) % (count - 1) * element_size;
        uint8_t *last = bytes + (count - 1) * element_size;
        for (size_t i = 0; i < element_size; i++) {
            uint8_t byte = last[i];
            last[i] = chosen[i];
            chosen[i] = byte;
        }
    }
}

void *memory_allocate(size_t size)
{
    void *memory = calloc(1, size ? size : 1);
    if (!memory)
        standin_fail("out of memory");
    return memory;
}

void *memory_extend(void *array, size_t count, size_t element_size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if (array && (count & (count - 1)) != 0)
        return array;
    void *larger = realloc(array, (count ? 2 * count : 1) * element_size);
    if (!larger)
        standin_fail("out of memory");
    return larger;
}

void *memory_keep(size_t size)
{
    KeptBlock *block = memory_allocate(sizeof *block + size);
    block->next = RELAXED_SWAP(&kept_blocks, block);
    return block->content;
}

char *memory_keep_string(const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(memory_keep(size), text, size);
}

__attribute__((weak)) void __lsan_disable(void);
__attribute__((weak)) void __lsan_enable(void);

void leaks_ignore_begin(void)
{
    if (__lsan_disable)
        __lsan_disable();
}

void leaks_ignore_end(void)
{
    if (__lsan_enable)
        __lsan_enable();
}

__attribute__((format(printf, 2, 0))) static _Noreturn void standin_abort(const char *prefix, const char *format,
                                                                          va_list arguments)
{
    char message[512];
    vsnprintf(message, sizeof message, format, arguments);
    fprintf(stderr, "stand-in: %s%s\n", prefix, message);
    abort();
}

void standin_misuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    standin_abort("misuse: ", format, arguments);
}

void standin_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    standin_abort("", format, arguments);
}
