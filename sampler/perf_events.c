#include "sampler/perf_events.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "sampler/processor.h"

enum {
    MAX_RECORD_BYTES = 1 << 16,
    MAX_STACK_BYTES = MAX_RECORD_BYTES - 512,
    MIN_SAMPLES_PER_RING = 16,
    MAX_RING_BYTES = 16 << 20,
    MIN_RING_BYTES = 16 << 10,
    ALL_RINGS_BYTES = 256 << 20,
};

typedef struct {
    int fd;
    struct perf_event_mmap_page *page;
    uint64_t head, tail;
    ThreadMoment next; /* Of the record at `tail`, if there is one. */
} CpuRing;

struct PerfEvents {
    struct perf_event_attr attributes;
    GArray *rings;
    size_t ring_bytes, page_bytes;
    int epoll_fd, timer_fd;
    uint64_t wrapped[MAX_RECORD_BYTES / sizeof(uint64_t)];
};

static void close_rings(PerfEvents *events)
{
    for (guint i = 0; i < events->rings->len; i++) {
        CpuRing *ring = &g_array_index(events->rings, CpuRing, i);
        munmap(ring->page, events->page_bytes + events->ring_bytes);
        close(ring->fd);
    }
    g_array_set_size(events->rings, 0);
}

void perf_events_close(PerfEvents *events)
{
    if (!events)
        return;
    close_rings(events);
    g_array_unref(events->rings);
    close(events->epoll_fd);
    close(events->timer_fd);
    g_free(events);
}

/* Asks for less each time that the kernel refuses something optional. */
static int open_event(struct perf_event_attr *attributes, pid_t pid, int cpu)
{
    for (;;) {
        int fd = syscall(SYS_perf_event_open, attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
        if (fd >= 0)
            return fd;
        if ((errno == EACCES || errno == EPERM) && !attributes->exclude_kernel)
            attributes->exclude_kernel = 1;
        else if (errno == EINVAL && attributes->build_id) /* Before Linux 5.12. */
            attributes->build_id = 0;
        else
            return -1;
    }
}

static void set_refusal(GError **error, int reason)
{
    g_autofree char *paranoid = NULL;
    g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &paranoid, NULL, NULL);
    if (paranoid && g_ascii_strtoll(paranoid, NULL, 10) > 2)
        g_set_error(error, SAMPLER_ERROR, 0,
                    "perf_event is refused (%s): set the sysctl kernel.perf_event_paranoid to 2", g_strerror(reason));
    else if (reason == EPERM || reason == EACCES || reason == ENOSYS)
        g_set_error(error, SAMPLER_ERROR, 0,
                    "perf_event is refused (%s): in a container, allow it with --cap-add=PERFMON or a seccomp profile",
                    g_strerror(reason));
    else
        g_set_error(error, SAMPLER_ERROR, 0, "perf_event_open failed: %s", g_strerror(reason));
}

typedef enum { RINGS_OPEN, RINGS_TOO_LARGE, RINGS_REFUSED } RingsResult;

static RingsResult open_rings(PerfEvents *events, pid_t pid, int cpus, GError **error)
{
    /* A sample takes its full stack size in the ring, so small rings get short copies. */
    events->attributes.sample_stack_user = MIN(MAX_STACK_BYTES, events->ring_bytes / MIN_SAMPLES_PER_RING);
    events->attributes.wakeup_watermark = events->ring_bytes / 4;
    for (int cpu = 0; cpu < cpus; cpu++) {
        CpuRing ring = {.fd = open_event(&events->attributes, pid, cpu)};
        if (ring.fd < 0 && errno == ENODEV) /* Offline. */
            continue;
        if (ring.fd < 0) {
            set_refusal(error, errno);
            return RINGS_REFUSED;
        }
        ring.page = mmap(NULL, events->page_bytes + events->ring_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring.fd, 0);
        if (ring.page == MAP_FAILED) {
            close(ring.fd);
            close_rings(events);
            return RINGS_TOO_LARGE;
        }
        g_array_append_val(events->rings, ring);
        /* Edge-triggered, since the events hang up for good when the program ends. */
        epoll_ctl(events->epoll_fd, EPOLL_CTL_ADD, ring.fd, &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    }
    if (events->rings->len > 0)
        return RINGS_OPEN;
    set_refusal(error, ENODEV);
    return RINGS_REFUSED;
}

PerfEvents *perf_events_open(pid_t pid, uint64_t period_ns, GError **error)
{
    g_autoptr(PerfEvents) events = g_new0(PerfEvents, 1);
    events->rings = g_array_new(FALSE, TRUE, sizeof(CpuRing));
    events->page_bytes = sysconf(_SC_PAGESIZE);
    events->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    events->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    epoll_ctl(events->epoll_fd, EPOLL_CTL_ADD, events->timer_fd, &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    events->attributes = (struct perf_event_attr){
        .size = sizeof events->attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = period_ns,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = PERF_REGISTER_MASK,
        .disabled = 1,
        .enable_on_exec = 1,
        .inherit = 1,
        .exclude_hv = 1,
        .mmap = 1,
        .mmap2 = 1,
        .build_id = 1,
        .comm = 1,
        .comm_exec = 1,
        .task = 1,
        .sample_id_all = 1,
        .watermark = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };

    int cpus = sysconf(_SC_NPROCESSORS_CONF);
    size_t size = MAX_RING_BYTES;
    while (size * cpus > ALL_RINGS_BYTES && size > MIN_RING_BYTES)
        size /= 2;
    for (; size >= MIN_RING_BYTES; size /= 2) {
        events->ring_bytes = size;
        RingsResult result = open_rings(events, pid, cpus, error);
        if (result != RINGS_TOO_LARGE)
            return result == RINGS_OPEN ? g_steal_pointer(&events) : NULL;
    }
    g_set_error(error, SAMPLER_ERROR, 0, "there is too little lockable memory for perf_event: raise ulimit -l");
    return NULL;
}

bool perf_events_sample_kernel(const PerfEvents *events)
{
    return !events->attributes.exclude_kernel;
}

int perf_events_fd(const PerfEvents *events)
{
    return events->epoll_fd;
}

void perf_events_wake_at(PerfEvents *events, uint64_t time_ns)
{
    struct itimerspec when = {.it_value = {time_ns / 1000000000, time_ns % 1000000000}};
    timerfd_settime(events->timer_fd, TFD_TIMER_ABSTIME, &when, NULL);
}

/* Records are multiples of 8 bytes, so a word never wraps. */
static const void *ring_at(const PerfEvents *events, const CpuRing *ring, uint64_t position)
{
    return (const char *)ring->page + events->page_bytes + position % events->ring_bytes;
}

static void peek(const PerfEvents *events, CpuRing *ring)
{
    if (ring->tail == ring->head)
        return;
    const struct perf_event_header *record = ring_at(events, ring, ring->tail);
    uint64_t origin =
        ring->tail + (record->type == PERF_RECORD_SAMPLE ? sizeof *record : record->size - sizeof(ThreadMoment));
    memcpy(&ring->next, ring_at(events, ring, origin), sizeof(uint64_t));
    ring->next.time_ns = *(const uint64_t *)ring_at(events, ring, origin + sizeof(uint64_t));
}

static void hand_over(PerfEvents *events, CpuRing *ring, PerfHandler *handler, void *context)
{
    const struct perf_event_header *record = ring_at(events, ring, ring->tail);
    size_t size = record->size, before_end = events->ring_bytes - ring->tail % events->ring_bytes;
    if (size > before_end) {
        memcpy(events->wrapped, record, before_end);
        memcpy((char *)events->wrapped + before_end, ring_at(events, ring, 0), size - before_end);
        record = (const void *)events->wrapped;
    }
    handler(context, record, ring->next);
    ring->tail += size;
    __atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
    peek(events, ring);
}

void perf_events_read(PerfEvents *events, uint64_t until_ns, PerfHandler *handler, void *context)
{
    struct epoll_event wake_ups[64];
    while (epoll_wait(events->epoll_fd, wake_ups, G_N_ELEMENTS(wake_ups), 0) == G_N_ELEMENTS(wake_ups))
        continue;

    CpuRing *rings = (CpuRing *)(void *)events->rings->data, *end = rings + events->rings->len;
    for (CpuRing *ring = rings; ring < end; ring++) {
        ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
        peek(events, ring);
    }
    for (;;) {
        CpuRing *earliest = NULL;
        for (CpuRing *ring = rings; ring < end; ring++)
            if (ring->tail != ring->head && (!earliest || ring->next.time_ns < earliest->next.time_ns))
                earliest = ring;
        if (!earliest || earliest->next.time_ns > until_ns)
            return;
        hand_over(events, earliest, handler, context);
    }
}
