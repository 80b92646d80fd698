/* The shared memory in which a program's hooks count its calls, for all its processes. The counts outlive the
 * processes.
 *
 * It is a System V segment, which needs no descriptor, takes no disk, and goes with its last user. Records are only
 * appended, and a reference to one is its index; 0 is none. Each count has one writer, so none needs a lock. */
#pragma once
#include <stdint.h>

/* The segment's id and its cookie, in hexadecimal with a space between. */
#define COUNT_AREA_VARIABLE "GPPROF_COUNT_AREA"

/* A process that cannot reach the area maps a memfd of this name as code, which the sampler sees. */
#define COUNT_FAILURE_NAME "gpprof-uncounted"

enum { COUNT_RECORDS = 4 << 20, COUNT_TEXT_BYTES = 32 << 20 };

typedef enum { COUNT_UNFINISHED, COUNT_OWNER, COUNT_MAPPING, COUNT_ARC } CountRecordKind;

typedef struct {
    uint32_t pid, tid; /* `tid` becomes 0 when another thread takes over an ended one's arcs. */
    uint64_t time_ns;
} CountOwner;

typedef struct {
    uint64_t start, end;
    uint32_t pid, unloaded;
    uint32_t text, text_size; /* The mapping's line of /proc/PID/maps. */
} CountMapping;

enum { ARC_HOOK, ARC_CALLER, ARC_FUNCTION, ARC_ADDRESSES };
/* Set in ARC_HOOK's address while one of the mappings is unloaded, so that no call matches. */
#define ARC_RETIRED (UINT64_C(1) << 63)

typedef struct {
    /* The hook's return address, its caller's, and the function that -finstrument-functions names, or 0. */
    uint64_t addresses[ARC_ADDRESSES];
    uint64_t count;
    uint32_t mappings[ARC_ADDRESSES];
    uint32_t owner, next_in_bucket;
} CountArc;

typedef struct {
    _Alignas(64) uint32_t kind; /* Written last. Threads never share a cache line. */
    uint32_t previous;          /* The process's previous record of this kind. */
    union {
        CountOwner owner;
        CountMapping mapping;
        CountArc arc;
    };
} CountRecord;

typedef struct {
    uint64_t cookie; /* Tells this segment from one with the same id, on another machine or made later. */
    uint32_t last_record, text_used;
    uint32_t has_lost_calls;
    uint32_t halvings; /* As gpprof's own limit requires; see count_area_halvings. */
    CountRecord records[COUNT_RECORDS];
    char text[COUNT_TEXT_BYTES];
} CountArea;

_Static_assert(sizeof(CountRecord) == 64, "a record is one cache line");

/* Under `ulimit -v` the area takes addresses that the program may need, so a process keeps just the start of `records`
 * and of `text`. Returns how many times both arrays are halved. */
static inline uint32_t count_area_halvings(uint64_t address_limit)
{
    enum { LIMIT_DIVISOR = 32, MOST_HALVINGS = 8 };
    uint32_t halvings = 0;
    while (halvings < MOST_HALVINGS && sizeof(CountArea) >> halvings > address_limit / LIMIT_DIVISOR)
        halvings++;
    return halvings;
}

typedef struct {
    uintptr_t start, size;
} CountPages;

/* The whole pages of `records` or `text` that so many halvings leave unused. */
static inline CountPages count_area_spare_pages(const void *array, uint64_t size, uint32_t halvings)
{
    const uintptr_t PAGE = 64 << 10; /* The largest page size of any processor. */
    uintptr_t start = ((uintptr_t)array + (size >> halvings) + PAGE - 1) / PAGE * PAGE;
    uintptr_t end = ((uintptr_t)array + size) / PAGE * PAGE;
    return (CountPages){start, end > start ? end - start : 0};
}
