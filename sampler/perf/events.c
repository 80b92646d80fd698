#include "sampler/perf/events.h"

#include <errno.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "sampler/perf/descriptors.h"
#include "sampler/perf/ring_budget.h"
#include "sampler/unwind/processor.h"

enum {
    MAX_RECORD_BYTES = 1 << 16,
    MAX_STACK_BYTES = MAX_RECORD_BYTES - 512,
    WHOLE_STACK_BYTES = 32 << 10, /* Enough for 99% of a compiler's stacks. */
    MIN_STACK_BYTES = 2 << 10,
    MIN_SAMPLES_PER_RING = 16,
    MAX_RING_BYTES = 16 << 20,
    MIN_RING_BYTES = 8 << 10,
    WHOLE_RING_BYTES = WHOLE_STACK_BYTES * MIN_SAMPLES_PER_RING,
    SPARE_RING_DIVISOR = 32,
    SPARE_DESCRIPTORS = 32, /* For binaries. */
    MIN_FAST_STACK_BYTES = 8 << 10,
    FAST_PERIODS_PER_RING = 32, /* Of pace 0. */
    MAX_FAST_EVENTS = 2048,
    PACE_REPEATS = 2,
};

typedef struct {
    struct perf_event_mmap_page *page;
    size_t bytes;
    uint64_t head, tail;
    ThreadMoment next; /* Of the record at `tail`, if there is one. */
    bool has_fast_paces;
} CpuRing;

struct PerfEvents {
    struct perf_event_attr attributes;
    uint64_t periods_ns[PERF_PACES];
    GArray *rings, *fds[PERF_PACES];
    unsigned pace, former_pace, repeats_left;
    uint64_t pace_set_ns, read_ns;
    cpu_set_t usual_cpus;          /* Those that the program may run on at first. */
    size_t ring_bytes, page_bytes; /* The other CPUs have smaller rings. */
    const char *cure;              /* For rings that are too small. */
    int epoll_fd, timer_fd;
    uint64_t wrapped[MAX_RECORD_BYTES / sizeof(uint64_t)];
};

static void close_rings(PerfEvents *events)
{
    for (guint i = 0; i < events->rings->len; i++) {
        CpuRing *ring = &g_array_index(events->rings, CpuRing, i);
        munmap(ring->page, events->page_bytes + ring->bytes);
    }
    g_array_set_size(events->rings, 0);
    for (unsigned pace = 0; pace < PERF_PACES; pace++) {
        for (guint i = 0; i < events->fds[pace]->len; i++)
            close(g_array_index(events->fds[pace], int, i));
        g_array_set_size(events->fds[pace], 0);
    }
}

void perf_events_close(PerfEvents *events)
{
    if (!events)
        return;
    close_rings(events);
    g_array_unref(events->rings);
    for (unsigned pace = 0; pace < PERF_PACES; pace++)
        g_array_unref(events->fds[pace]);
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

void perf_events_explain_refusal(GError **error, int reason)
{
    g_autofree char *paranoid = NULL;
    g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &paranoid, NULL, NULL);
    if (reason == EMFILE)
        g_set_error(error, SAMPLER_ERROR, 0,
                    "perf_event needs a descriptor for each CPU and each thread that it attaches to: raise ulimit -n");
    else if (reason == ENODEV)
        g_set_error(error, SAMPLER_ERROR, 0, "this kernel or sandbox has no perf_event");
    else if (paranoid && g_ascii_strtoll(paranoid, NULL, 10) > 2)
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

static size_t least_ring_bytes(const PerfEvents *events)
{
    return MAX(MIN_RING_BYTES, events->page_bytes);
}

static size_t stack_bytes_for(size_t ring_bytes)
{
    /* A sample takes its full stack size in the ring, so small rings get short copies. */
    return CLAMP(ring_bytes / MIN_SAMPLES_PER_RING, MIN_STACK_BYTES, MAX_STACK_BYTES);
}

static bool is_usual(const PerfEvents *events, int cpu)
{
    return cpu >= CPU_SETSIZE || CPU_ISSET(cpu, &events->usual_cpus);
}

/* They give only samples, with copies short enough that the ring lasts for some tens of milliseconds. A period cannot
 * be changed in the threads that have inherited it, but an event can be turned on and off in all of them. */
static bool open_fast_events(PerfEvents *events, pid_t tid, int cpu, int ring_fd)
{
    struct perf_event_attr attributes = events->attributes;
    attributes.enable_on_exec = attributes.task = attributes.comm = attributes.comm_exec = 0;
    attributes.mmap = attributes.mmap2 = attributes.build_id = 0;
    for (unsigned pace = 1; pace < PERF_PACES && events->periods_ns[pace]; pace++) {
        size_t bytes = events->ring_bytes / FAST_PERIODS_PER_RING * events->periods_ns[pace] / events->periods_ns[0];
        attributes.sample_period = events->periods_ns[pace];
        attributes.sample_stack_user =
            MIN(MAX(bytes / 8 * 8, MIN_FAST_STACK_BYTES), events->attributes.sample_stack_user);
        int fd = open_event(&attributes, tid, cpu);
        if (fd < 0)
            return errno == ESRCH;
        g_array_append_val(events->fds[pace], fd);
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd) != 0)
            return false;
    }
    return true;
}

/* They take descriptors, and room in the rings. */
static bool can_afford_fast_events(const PerfEvents *events, const GArray *tids)
{
    size_t count = (size_t)tids->len * sysconf(_SC_NPROCESSORS_CONF) * PERF_PACES;
    return count <= MIN(MAX_FAST_EVENTS, (size_t)getdtablesize() / 2) && events->ring_bytes >= WHOLE_RING_BYTES;
}

static bool map_ring(PerfEvents *events, int fd, CpuRing ring)
{
    ring.page = mmap(NULL, events->page_bytes + ring.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (ring.page == MAP_FAILED)
        return false;
    g_array_append_val(events->rings, ring);
    /* Edge-triggered, since the events hang up for good when the program ends. */
    epoll_ctl(events->epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    return true;
}

/* All the threads' events on one CPU write to the ring of the first. Leaves errno set if refused. */
static RingsResult open_ring(PerfEvents *events, const GArray *tids, int cpu, size_t bytes)
{
    int ring_fd = -1;
    CpuRing ring = {.bytes = bytes, .has_fast_paces = is_usual(events, cpu) && can_afford_fast_events(events, tids)};
    events->attributes.sample_stack_user = stack_bytes_for(bytes);
    events->attributes.wakeup_watermark = bytes / 4;
    for (guint i = 0; i < tids->len; i++) {
        pid_t tid = g_array_index(tids, uint32_t, i);
        int fd = open_event(&events->attributes, tid, cpu);
        if (fd < 0 && (errno == ENODEV || errno == ESRCH)) /* The CPU is offline, or the thread has gone. */
            continue;
        if (fd < 0)
            return RINGS_REFUSED;
        g_array_append_val(events->fds[0], fd);
        if (fd >= getdtablesize() - SPARE_DESCRIPTORS && events->fds[0]->len > SPARE_DESCRIPTORS) {
            errno = EMFILE;
            return RINGS_REFUSED;
        }
        if (ring_fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd) != 0)
            return RINGS_REFUSED;
        if (ring_fd < 0 && !map_ring(events, fd, ring))
            return RINGS_TOO_LARGE;
        ring_fd = ring_fd < 0 ? fd : ring_fd;
        if (ring.has_fast_paces && !open_fast_events(events, tid, cpu, ring_fd))
            return RINGS_REFUSED;
    }
    return RINGS_OPEN;
}

/* A rank that is bound to one core of a large machine needs one large ring. It may still move, so the other CPUs get
 * small ones. */
static size_t ring_bytes_on(const PerfEvents *events, int cpu, size_t usual_bytes)
{
    return is_usual(events, cpu) ? usual_bytes : MAX(least_ring_bytes(events), usual_bytes / SPARE_RING_DIVISOR);
}

static size_t locked_bytes(const PerfEvents *events, size_t usual_bytes)
{
    size_t bytes = 0;
    for (int cpu = 0, cpus = sysconf(_SC_NPROCESSORS_CONF); cpu < cpus; cpu++)
        bytes += events->page_bytes + ring_bytes_on(events, cpu, usual_bytes);
    return bytes;
}

static RingsResult open_rings(PerfEvents *events, const GArray *tids)
{
    RingsResult result = RINGS_OPEN;
    for (int cpu = 0, cpus = sysconf(_SC_NPROCESSORS_CONF); cpu < cpus && result == RINGS_OPEN; cpu++)
        result = open_ring(events, tids, cpu, ring_bytes_on(events, cpu, events->ring_bytes));
    if (result != RINGS_OPEN || events->rings->len > 0)
        return result;
    errno = errno == ENODEV ? ENODEV : ESRCH;
    return RINGS_REFUSED;
}

PerfEvents *perf_events_open(const GArray *tids, const PerfRequest *request, GError **error)
{
    g_autoptr(PerfEvents) events = g_new0(PerfEvents, 1);
    events->rings = g_array_new(FALSE, TRUE, sizeof(CpuRing));
    for (unsigned pace = 0; pace < PERF_PACES; pace++)
        events->fds[pace] = g_array_new(FALSE, FALSE, sizeof(int));
    memcpy(events->periods_ns, request->periods_ns, sizeof events->periods_ns);
    events->page_bytes = sysconf(_SC_PAGESIZE);
    events->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    events->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    epoll_ctl(events->epoll_fd, EPOLL_CTL_ADD, events->timer_fd, &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    events->attributes = (struct perf_event_attr){
        .size = sizeof events->attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = request->periods_ns[0],
        .sample_type =
            PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = PERF_REGISTER_MASK,
        .disabled = 1,
        .enable_on_exec = request->at_exec,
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

    if (tids->len != 1 ||
        sched_getaffinity(g_array_index(tids, uint32_t, 0), sizeof events->usual_cpus, &events->usual_cpus) != 0)
        memset(&events->usual_cpus, 0xff, sizeof events->usual_cpus);
    RingBudget budget = ring_budget(request->local_ranks);
    events->cure = ring_budget_cure(budget, locked_bytes(events, WHOLE_RING_BYTES));
    size_t least_bytes = request->needs_whole_stacks ? WHOLE_RING_BYTES : least_ring_bytes(events);
    for (events->ring_bytes = MAX_RING_BYTES; events->ring_bytes >= least_bytes; events->ring_bytes /= 2) {
        if (locked_bytes(events, events->ring_bytes) > budget.bytes)
            continue;
        RingsResult result = open_rings(events, tids);
        int reason = errno;
        if (result == RINGS_OPEN)
            return g_steal_pointer(&events);
        close_rings(events);
        if (result == RINGS_REFUSED) {
            perf_events_explain_refusal(error, reason);
            return NULL;
        }
    }
    g_set_error(error, SAMPLER_ERROR, 0, "there is too little lockable memory for perf_event%s: %s",
                request->needs_whole_stacks ? " to copy whole stacks" : "", events->cure);
    return NULL;
}

void perf_events_enable(PerfEvents *events)
{
    perf_descriptors_enable(events->fds[0], true);
}

/* The new clock starts before the old one stops, so that one of them is in force at every moment. A thread that is
 * being born can miss the order, which is therefore given again. */
void perf_events_set_pace(PerfEvents *events, unsigned pace)
{
    bool changes = pace != events->pace;
    if (events->read_ns < events->pace_set_ns || (!changes && !events->repeats_left))
        return;
    if (pace > 0)
        perf_descriptors_enable(events->fds[pace], true);
    if (changes) {
        events->former_pace = events->pace;
        events->pace = pace;
        events->pace_set_ns = clock_ns(CLOCK_MONOTONIC);
    }
    events->repeats_left = changes ? PACE_REPEATS : events->repeats_left - 1;
    for (unsigned other = 1; other < PERF_PACES; other++)
        if (other != pace)
            perf_descriptors_enable(events->fds[other], false);
}

uint64_t perf_events_counted_ns(const PerfEvents *events)
{
    return perf_descriptors_count(events->fds[0]);
}

size_t perf_events_stack_bytes(const PerfEvents *events)
{
    return stack_bytes_for(events->ring_bytes);
}

const char *perf_events_short_copy_cure(const PerfEvents *events)
{
    return events->ring_bytes < WHOLE_RING_BYTES ? events->cure : NULL;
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
    return (const char *)ring->page + events->page_bytes + position % ring->bytes;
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
    size_t size = record->size, before_end = ring->bytes - ring->tail % ring->bytes;
    if (size > before_end) {
        memcpy(events->wrapped, record, before_end);
        memcpy((char *)events->wrapped + before_end, ring_at(events, ring, 0), size - before_end);
        record = (const void *)events->wrapped;
    }
    unsigned pace = ring->next.time_ns < events->pace_set_ns ? events->former_pace : events->pace;
    handler(context, record, ring->next, events->periods_ns[ring->has_fast_paces ? pace : 0]);
    ring->tail += size;
    __atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
    peek(events, ring);
}

void perf_events_read(PerfEvents *events, uint64_t until_ns, PerfHandler *handler, void *context)
{
    struct epoll_event wake_ups[64];
    while (epoll_wait(events->epoll_fd, wake_ups, G_N_ELEMENTS(wake_ups), 0) == G_N_ELEMENTS(wake_ups))
        continue;

    events->read_ns = until_ns;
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
