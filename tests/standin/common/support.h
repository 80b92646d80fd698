/* What every library of the stand-in needs: the clock, memory, settings and the way to fail. All is thread-safe. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Relaxed accesses order nothing, so ThreadSanitizer still sees races between a client's callbacks. */
#define RELAXED_LOAD(object) atomic_load_explicit(object, memory_order_relaxed)
#define RELAXED_STORE(object, value) atomic_store_explicit(object, value, memory_order_relaxed)
#define RELAXED_ADD(object, value) atomic_fetch_add_explicit(object, value, memory_order_relaxed)
#define RELAXED_SWAP(object, value) atomic_exchange_explicit(object, value, memory_order_relaxed)
#define RELAXED_REPLACE(object, expected, value)                                                                       \
    atomic_compare_exchange_weak_explicit(object, expected, value, memory_order_relaxed, memory_order_relaxed)

typedef enum {
    FAULT_NO_PERMISSION,
    FAULT_SUBSCRIBED,
    FAULT_DRIVER_MISMATCH,
    FAULT_COUNTERS_BUSY,
    FAULT_OTHER_PROCESS,
    FAULT_BUFFER_FULL,
    FAULT_NO_SAMPLES,
    FAULT_DROPPED_RECORDS,
    FAULT_BAD_TIMES,
    FAULT_DISABLE_HANGS,
    FAULT_WRAP_IDS,
    FAULT_LOSE_LAUNCH,
    FAULT_SLOW_RECORDS,
    FAULT_WRONG_LINE,
    FAULT_TRACING_STOPS,
    FAULT_GET_DATA_HANGS,
    FAULT_DROPPED_SAMPLES,
    FAULT_HIDDEN_DEVICE,
    FAULT_NO_MIGRATIONS,
    FAULT_SLOW_TEARDOWN,
} Fault;

/* Whether STANDIN_FAULT lists `fault`. An unknown name there aborts. */
bool fault_is_on(Fault fault);

/* The number in an environment variable, or `fallback` if it is unset. Anything but a number in range aborts. */
double setting_read(const char *variable, double fallback, double lowest, double highest);

/* CLOCK_REALTIME, as CUPTI uses. */
uint64_t clock_now_ns(void);

/* Scatters `value` over 64 bits, the same way in every run. */
uint64_t hash_mix(uint64_t value);
uint64_t hash_bytes(const void *bytes, size_t size);
/* Moves every element of an array of two or more, the same way in every run. */
void array_scramble(void *array, size_t count, size_t element_size);

/* Zeroed memory, for free(3). These never return NULL. */
void *memory_allocate(size_t size);
/* Returns `array`, perhaps moved, with room for one element after its `count`. It must only ever grow by this call. */
void *memory_extend(void *array, size_t count, size_t element_size);
/* Zeroed memory that lasts as long as the process, so that a stale handle or name is safe to look at. */
void *memory_keep(size_t size);
char *memory_keep_string(const char *text);

/* Between these, LeakSanitizer ignores what the calling thread allocates: NVIDIA's libraries never free their caches.
 */
void leaks_ignore_begin(void);
void leaks_ignore_end(void);

/* Both print one line and abort: the first for a client's mistake, the second when the stand-in cannot go on. */
__attribute__((format(printf, 1, 2))) _Noreturn void standin_misuse(const char *format, ...);
__attribute__((format(printf, 1, 2))) _Noreturn void standin_fail(const char *format, ...);
