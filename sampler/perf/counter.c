#include "sampler/perf/counter.h"

#include <errno.h>
#include <math.h>

#include "base/clock.h"
#include "sampler/perf/descriptors.h"
#include "sampler/perf/open.h"

/* Turning a rung interrupts every running thread once for each CPU, so it is given a hundredth of the time. */
enum { REST_PER_SWITCHING_TIME = 100 };
enum { GAUGE = LADDER_RUNGS, PARTS };

typedef struct {
    uint64_t count, running_ns;
} Reading;

typedef struct {
    GArray *fds[PARTS]; /* Of each rung and of the gauge, for all threads. */
    Reading readings[PARTS];
    uint64_t made_up_ns; /* The time without a counter that scaling has stood in for. */
    double scale;
} CpuCounter;

typedef struct {
    uint64_t time_ns;
    double count;
} Mark;

struct PerfCounter {
    const PerfEventKind *event;
    Ladder ladder;
    CpuCounter *cpus;
    int cpu_count;
    GHashTable *rungs_by_id; /* Each plus 1. */
    const char *lacking_core;

    RungSet rungs, former_rungs; /* Since `switched_ns`, and before. */
    RungSet unconfirmed;         /* Those that were switched in the last round. */
    uint64_t switched_ns, rested_ns;
    Mark earlier, latest; /* The last two reads. */
    double count_at_start;
};

PerfCounter *perf_counter_create(const PerfEventKind *event, unsigned frequency_hz, bool takes_turns)
{
    PerfCounter *counter = g_new(PerfCounter, 1);
    *counter = (PerfCounter){.event = event,
                             .ladder = ladder_make(event, frequency_hz, takes_turns),
                             .cpu_count = sysconf(_SC_NPROCESSORS_CONF),
                             .rungs_by_id = g_hash_table_new(number_key_hash, NULL),
                             .latest = {clock_ns(CLOCK_MONOTONIC)}};
    counter->rungs = ladder_choose(&counter->ladder, 0, false);
    counter->cpus = g_new0(CpuCounter, counter->cpu_count);
    for (CpuCounter *cpu = counter->cpus; cpu < counter->cpus + counter->cpu_count; cpu++) {
        cpu->scale = 1;
        for (int part = 0; part < PARTS; part++)
            cpu->fds[part] = perf_descriptors_create();
    }
    return counter;
}

void perf_counter_destroy(PerfCounter *counter)
{
    for (int cpu = 0; cpu < counter->cpu_count; cpu++)
        for (int part = 0; part < PARTS; part++)
            g_array_unref(counter->cpus[cpu].fds[part]);
    g_free(counter->cpus);
    g_hash_table_unref(counter->rungs_by_id);
    g_free(counter);
}

static bool has(RungSet rungs, unsigned rung)
{
    return rungs >> rung & 1;
}

static struct perf_event_attr attributes_of(const PerfCounter *counter, const CounterSite *site, unsigned part)
{
    struct perf_event_attr attributes = site->attributes;
    attributes.type = counter->event->type;
    attributes.config = counter->event->config;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes.enable_on_exec &= part == GAUGE || has(counter->rungs, part);
    attributes.sample_period = part == GAUGE ? 0 : counter->ladder.periods[part];
    if (event_kind_is_hardware(counter->event) && part == GAUGE) {
        attributes.type = PERF_TYPE_SOFTWARE;
        attributes.config = PERF_COUNT_SW_DUMMY;
    } else if (event_kind_is_hardware(counter->event)) {
        core_kind_aim(site->core, &attributes);
    }
    return attributes;
}

RingsResult perf_counter_open(PerfCounter *counter, const CounterSite *site)
{
    RingsResult result = RINGS_OPEN;
    for (unsigned part = 0; part < PARTS && result == RINGS_OPEN; part++) {
        if (part != GAUGE && !counter->ladder.periods[part])
            continue;
        struct perf_event_attr attributes = attributes_of(counter, site, part);
        int fd = perf_open(&attributes, site->tid, site->cpu);
        if (fd < 0 && part == 0 && site->core->type && perf_lacks_event(errno)) {
            counter->lacking_core = site->core->name;
            return RINGS_OPEN;
        }
        if (fd < 0)
            return errno == ESRCH ? RINGS_OPEN : RINGS_REFUSED;
        g_array_append_val(counter->cpus[site->cpu].fds[part], fd);
        if (part == GAUGE)
            break;
        uint64_t id;
        if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0)
            return RINGS_REFUSED;
        g_hash_table_insert(counter->rungs_by_id, NUMBER_KEY(id), NUMBER_KEY(part + 1));
        RingPlace place = {site->cpu, counter->ladder.has_fallbacks ? RING_OF_LEVELS + part / 2 : RING_OF_HARDWARE};
        result = perf_rings_connect(site->rings, place, site->ring_bytes, fd, &attributes);
    }
    return result;
}

static void turn(const CpuCounter *cpu, RungSet parts, bool on)
{
    for (unsigned part = 0; part < PARTS; part++)
        if (has(parts, part))
            perf_descriptors_enable(cpu->fds[part], on);
}

void perf_counter_enable(PerfCounter *counter)
{
    for (int cpu = 0; cpu < counter->cpu_count; cpu++)
        turn(&counter->cpus[cpu], counter->rungs | 1U << GAUGE, true);
}

void perf_counter_end_thread(PerfCounter *counter)
{
    ladder_end_thread(&counter->ladder);
}

/* What a part has gained since it was last read. */
static Reading read_gain(CpuCounter *cpu, unsigned part)
{
    Reading sum = {0}, one, last = cpu->readings[part];
    for (guint i = 0; i < cpu->fds[part]->len; i++)
        if (read(g_array_index(cpu->fds[part], int, i), &one, sizeof one) == sizeof one)
            sum = (Reading){sum.count + one.count, sum.running_ns + one.running_ns};
    /* A thread that is just ending can be left out of a read. */
    cpu->readings[part] = (Reading){MAX(sum.count, last.count), MAX(sum.running_ns, last.running_ns)};
    return (Reading){cpu->readings[part].count - last.count, cpu->readings[part].running_ns - last.running_ns};
}

static uint64_t counted_ns(const CpuCounter *cpu)
{
    uint64_t ns = 0;
    for (unsigned rung = 0; rung < LADDER_RUNGS; rung++)
        ns += cpu->readings[rung].running_ns;
    return ns;
}

/* The gauge is read first, so rungs that never lacked a counter are never behind it, and are not scaled. */
static double read_scaled_gain(CpuCounter *cpu, RungSet rungs)
{
    uint64_t count = 0, before_ns = counted_ns(cpu);
    for (unsigned rung = 0; rung < LADDER_RUNGS; rung++)
        count += has(rungs, rung) ? read_gain(cpu, rung).count : 0;
    uint64_t running_ns = counted_ns(cpu) - before_ns, due_ns = cpu->readings[GAUGE].running_ns;
    if (running_ns > 0) {
        uint64_t missed_ns = due_ns - MIN(due_ns, counted_ns(cpu) + cpu->made_up_ns);
        cpu->made_up_ns += missed_ns;
        cpu->scale = 1 + (double)missed_ns / running_ns;
    }
    return count * cpu->scale;
}

void perf_counter_read(PerfCounter *counter)
{
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    LadderNote note = {.wall_ns = now_ns - counter->latest.time_ns};
    for (CpuCounter *cpu = counter->cpus; cpu < counter->cpus + counter->cpu_count; cpu++) {
        Reading gain = read_gain(cpu, GAUGE);
        note.cpu_ns += gain.running_ns;
        note.events += event_kind_is_hardware(counter->event)
                           ? read_scaled_gain(cpu, counter->rungs | counter->former_rungs)
                           : (double)gain.count;
    }
    ladder_note(&counter->ladder, note);
    counter->earlier = counter->latest;
    counter->latest = (Mark){now_ns, counter->earlier.count + note.events};
}

/* New software rungs start before the old stop, so that every event is covered; the time of the switch says whose
 * samples count. A hardware rung first gives up its counter. */
static void switch_rungs(PerfCounter *counter, RungSet rungs, RungSet changed)
{
    bool overlap = counter->ladder.has_fallbacks;
    uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (int cpu = 0; cpu < counter->cpu_count; cpu++) {
        turn(&counter->cpus[cpu], overlap ? 0 : changed & ~rungs, false);
        turn(&counter->cpus[cpu], changed & rungs, true);
    }
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    for (int cpu = 0; cpu < counter->cpu_count; cpu++)
        turn(&counter->cpus[cpu], overlap ? changed & ~rungs : 0, false);
    counter->rested_ns = now_ns + REST_PER_SWITCHING_TIME * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
    if (rungs != counter->rungs) {
        counter->former_rungs = counter->rungs;
        counter->rungs = rungs;
        counter->switched_ns = now_ns;
    }
}

/* A thread that is being born can miss an order, which is therefore given again. */
void perf_counter_steer(PerfCounter *counter, uint64_t until_ns)
{
    if (until_ns < counter->switched_ns)
        return;
    RungSet rungs = ladder_choose(&counter->ladder, counter->rungs, until_ns >= counter->rested_ns);
    RungSet changed = rungs ^ counter->rungs;
    if (changed | counter->unconfirmed)
        switch_rungs(counter, rungs, changed | counter->unconfirmed);
    counter->unconfirmed = changed;
}

/* A moment belongs to the lowest level whose ring had no gap then. */
static bool is_in_force(const PerfCounter *counter, const PerfRings *rings, const PerfRecord *record, unsigned rung)
{
    RungSet rungs = record->origin.time_ns < counter->switched_ns ? counter->former_rungs : counter->rungs;
    unsigned lowest = ladder_lowest_level(rungs), level = lowest;
    while (level < LADDER_LEVELS - 1 &&
           perf_rings_have_gap(rings, (RingPlace){record->place.cpu, RING_OF_LEVELS + level}))
        level++;
    return has(rungs, rung) && rung / 2 == level && (level == lowest || ladder_is_fair(&counter->ladder, level));
}

uint64_t perf_counter_weigh(PerfCounter *counter, const PerfRings *rings, const PerfRecord *record, uint64_t id)
{
    unsigned rung = (uintptr_t)g_hash_table_lookup(counter->rungs_by_id, NUMBER_KEY(id));
    if (rung-- == 0 || (counter->ladder.has_fallbacks && !is_in_force(counter, rings, record, rung)))
        return 0;
    double value = counter->ladder.periods[rung] * counter->cpus[record->place.cpu].scale;
    return ladder_thin(&counter->ladder, llround(value));
}

static double count_at(const PerfCounter *counter, uint64_t time_ns)
{
    Mark from = counter->earlier, to = counter->latest;
    if (time_ns >= to.time_ns || time_ns <= from.time_ns)
        return time_ns >= to.time_ns ? to.count : from.count;
    return from.count + (to.count - from.count) * (time_ns - from.time_ns) / (to.time_ns - from.time_ns);
}

uint64_t perf_counter_total(PerfCounter *counter, uint64_t start_ns, uint64_t until_ns)
{
    if (start_ns > counter->earlier.time_ns)
        counter->count_at_start = count_at(counter, start_ns);
    return llround(MAX(count_at(counter, until_ns) - counter->count_at_start, 0));
}

double perf_counter_coverage(const PerfCounter *counter)
{
    double due_ns = 0, running_ns = 0;
    for (const CpuCounter *cpu = counter->cpus; cpu < counter->cpus + counter->cpu_count; cpu++) {
        due_ns += cpu->readings[GAUGE].running_ns;
        running_ns += counted_ns(cpu);
    }
    return event_kind_is_hardware(counter->event) && running_ns < due_ns ? running_ns / due_ns : 1;
}

const char *perf_counter_lacking_core(const PerfCounter *counter)
{
    return counter->lacking_core;
}
