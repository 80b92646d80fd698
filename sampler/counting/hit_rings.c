#include "sampler/counting/hit_rings.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "sampler/unwind/processor.h"

/* Anyone may lock 516 KB for each CPU, of which the sampler needs the rest. */
enum { MIN_RING_BYTES = 128 << 10, MAX_RING_BYTES = 4 << 20, ALL_RINGS_BYTES = 64 << 20, LOCKABLE_DIVISOR = 4 };

typedef struct {
    int fd; /* -1 for a CPU that is offline. */
    struct perf_event_mmap_page *page;
} Ring;

struct HitRings {
    int cpus;
    size_t page_bytes, ring_bytes;
    Ring *rings;
};

typedef struct {
    struct perf_event_header header;
    ThreadMoment thread;
    uint64_t event_id, abi_or_stack_size, return_pc;
    uint64_t copied_size; /* Absent if the address is from a link register. */
} HitRecord;

enum { HIT_BYTES = HAS_LINK_REGISTER ? offsetof(HitRecord, copied_size) : sizeof(HitRecord) };

static size_t choose_ring_bytes(int cpus)
{
    struct rlimit lockable = {0};
    getrlimit(RLIMIT_MEMLOCK, &lockable);
    size_t all = geteuid() == 0 ? ALL_RINGS_BYTES : MIN(ALL_RINGS_BYTES, lockable.rlim_cur / LOCKABLE_DIVISOR);
    size_t bytes = MAX_RING_BYTES;
    while (bytes > MIN_RING_BYTES && bytes * cpus > all)
        bytes /= 2;
    return bytes;
}

/* The ring's event is on gpprof itself, and so outlives any of the program's processes. */
static bool open_ring(HitRings *rings, int cpu, int epoll_fd)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .watermark = 1,
        .wakeup_watermark = rings->ring_bytes / 8,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    Ring *ring = &rings->rings[cpu];
    ring->fd = syscall(SYS_perf_event_open, &attributes, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (ring->fd < 0)
        return errno == ENODEV;
    void *page = mmap(NULL, rings->page_bytes + rings->ring_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    ring->page = page == MAP_FAILED ? NULL : page;
    epoll_ctl(epoll_fd, EPOLL_CTL_ADD, ring->fd, &(struct epoll_event){.events = EPOLLIN | EPOLLET, .data.fd = -1});
    return ring->page != NULL;
}

HitRings *hit_rings_create(int epoll_fd)
{
    int cpus = sysconf(_SC_NPROCESSORS_CONF);
    HitRings *rings = g_new(HitRings, 1);
    *rings = (HitRings){0, sysconf(_SC_PAGESIZE), choose_ring_bytes(cpus), g_new0(Ring, cpus)};
    while (rings->cpus < cpus) {
        if (!open_ring(rings, rings->cpus++, epoll_fd)) {
            hit_rings_destroy(rings);
            return NULL;
        }
    }
    return rings;
}

void hit_rings_destroy(HitRings *rings)
{
    if (!rings)
        return;
    for (Ring *ring = rings->rings; ring < rings->rings + rings->cpus; ring++) {
        if (ring->page)
            munmap(ring->page, rings->page_bytes + rings->ring_bytes);
        if (ring->fd >= 0)
            close(ring->fd);
    }
    g_free(rings->rings);
    g_free(rings);
}

int hit_rings_cpus(const HitRings *rings)
{
    return rings->cpus;
}

void hit_rings_prepare(struct perf_event_attr *attributes)
{
    attributes->sample_period = 1;
    attributes->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID;
    if (HAS_LINK_REGISTER) {
        attributes->sample_type |= PERF_SAMPLE_REGS_USER;
        attributes->sample_regs_user = UINT64_C(1) << REGISTER_RETURN;
    } else {
        attributes->sample_type |= PERF_SAMPLE_STACK_USER;
        attributes->sample_stack_user = sizeof(uint64_t);
    }
    attributes->use_clockid = 1;
    attributes->clockid = CLOCK_MONOTONIC;
}

bool hit_rings_connect(const HitRings *rings, int fd, int cpu)
{
    return rings->rings[cpu].fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, rings->rings[cpu].fd) == 0;
}

static HitRecord record_at(const HitRings *rings, const Ring *ring, uint64_t position)
{
    const char *data = (const char *)ring->page + rings->page_bytes;
    HitRecord record;
    size_t offset = position % rings->ring_bytes, before_end = MIN(sizeof record, rings->ring_bytes - offset);
    memcpy(&record, data + offset, before_end);
    memcpy((char *)&record + before_end, data, sizeof record - before_end);
    return record;
}

void hit_rings_read(HitRings *rings, void (*take)(void *context, const Hit *hit), void *context)
{
    for (Ring *ring = rings->rings; ring < rings->rings + rings->cpus; ring++) {
        if (!ring->page)
            continue;
        uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
        for (uint64_t tail = ring->page->data_tail; tail < head;) {
            HitRecord record = record_at(rings, ring, tail);
            if (record.header.type == PERF_RECORD_SAMPLE && record.header.size == HIT_BYTES)
                take(context, &(Hit){record.thread, record.event_id,
                                     HAS_LINK_REGISTER || record.copied_size ? record.return_pc : 0});
            tail += record.header.size;
            __atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
        }
    }
}
