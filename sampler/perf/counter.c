#include "sampler/perf/counter.h"

#include <errno.h>
#include <math.h>

#include "base/system/clock.h"
#include "sampler/perf/descriptors.h"
#include "sampler/perf/open.h"

/* Switching a rung interrupts every running thread once for each CPU, so switching gets a hundredth of the time. */
enum { REST_PER_SWITCHING_TIME = 100 };
static const double CATCHING_UP = 1.25;
enum { TOP_RUNG = LADDER_RUNGS - 2, GAUGE = LADDER_RUNGS, PARTS };

typedef struct {
    uint64_t count, running_ns;
} Reading;

typedef struct {
    GArray *fds[PARTS]; /* Of each rung and of the gauge, for all threads. */
    Reading readings[PARTS];
    double made_up_ns; /* The time without a counter that samples have been scaled for. */
    double scale;
} CpuCounter;

typedef struct {
    uint64_t time_ns;
    double count;
} Mark;

struct PerfCounter {
    const PerfEventKind *event;
    Ladder ladder;
    unsigned first_ring;
    CpuCounter *cpus;
    int cpu_count;
    GHashTable *rungs_by_id; /* Event id -> rung + 1 */
    const char *lacking_core;

    RungSet rungs, former_rungs; /* The rungs that are on since `switched_ns`, and those before. */
    RungSet unconfirmed;         /* The rungs that were switched in the last round. */
    uint64_t switched_ns, rested_ns;
    Mark earlier, latest; /* The last two reads. */
    double count_at_start;
};

PerfCounter *perf_counter_create(const PerfEventKind *event, unsigned first_ring, unsigned frequency_hz,
                                 bool takes_turns)
{
    PerfCounter *counter = g_new(PerfCounter, 1);
    *counter = (PerfCounter){.event = event,
                             .first_ring = first_ring,
                             .ladder = ladder_make(event, frequency_hz, takes_turns),
                             .cpu_count = sysconf(_SC_NPROCESSORS_CONF),
                             .rungs_by_id = g_hash_table_new(number_key_hash, NULL),
                             .latest = {.time_ns = clock_ns(CLOCK_MONOTONIC)}};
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
    if (part == GAUGE) {
        attributes.type = PERF_TYPE_SOFTWARE;
        attributes.config = PERF_COUNT_SW_DUMMY;
    } else if (event_kind_is_hardware(counter->event)) {
        core_kind_aim(site->core, &attributes);
    }
    return attributes;
}

static RingsResult open_part(PerfCounter *counter, const CounterSite *site, unsigned part)
{
    struct perf_event_attr attributes = attributes_of(counter, site, part);
    int fd = perf_open(&attributes, site->tid, site->cpu);
    if (fd < 0)
        return errno == ESRCH ? RINGS_OPEN : RINGS_REFUSED;
    g_array_append_val(counter->cpus[site->cpu].fds[part], fd);
    if (part == GAUGE)
        return RINGS_OPEN;
    uint64_t id;
    if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0)
        return RINGS_REFUSED;
    g_hash_table_insert(counter->rungs_by_id, NUMBER_KEY(id), NUMBER_KEY(part + 1));
    RingPlace place = {site->cpu, counter->first_ring + (counter->ladder.has_fallbacks ? part / 2 : 0)};
    return perf_rings_connect(site->rings, place, site->ring_bytes, fd, &attributes);
}

/* From the top rung down, so that a thread which starts meanwhile is not sampled without being counted. */
RingsResult perf_counter_open(PerfCounter *counter, const CounterSite *site)
{
    RingsResult result = event_kind_is_hardware(counter->event) ? open_part(counter, site, GAUGE) : RINGS_OPEN;
    for (unsigned rung = LADDER_RUNGS; rung-- > 0 && result == RINGS_OPEN;)
        if (counter->ladder.periods[rung])
            result = open_part(counter, site, rung);
    if (result != RINGS_REFUSED || !site->core->type || !perf_lacks_event(errno) ||
        !event_kind_is_hardware(counter->event))
        return result;
    counter->lacking_core = site->core->name;
    for (int part = 0; part < PARTS; part++)
        g_array_set_size(counter->cpus[site->cpu].fds[part], 0);
    return RINGS_OPEN;
}

static void turn(const CpuCounter *cpu, RungSet parts, bool on)
{
    for (unsigned part = PARTS; part-- > 0;)
        if (has(parts, part))
            perf_descriptors_enable(cpu->fds[part], on);
}

void perf_counter_enable(PerfCounter *counter)
{
    for (int cpu = 0; cpu < counter->cpu_count; cpu++)
        turn(&counter->cpus[cpu], 1U << GAUGE | counter->rungs, true);
}

void perf_counter_end_thread(PerfCounter *counter)
{
    ladder_end_thread(&counter->ladder);
}

/* What a rung or the gauge has gained since it was last read. */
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

static Reading sum_of_rungs(const CpuCounter *cpu)
{
    Reading sum = {0};
    for (const Reading *rung = cpu->readings; rung < cpu->readings + LADDER_RUNGS; rung++)
        sum = (Reading){sum.count + rung->count, sum.running_ns + rung->running_ns};
    return sum;
}

/* Returns the scaled count so far. The gauge has been read first, so rungs that never lacked a counter are not behind
 * the gauge, and are not scaled. Samples make up for missed time about as fast as it comes, so that a few samples do
 * not stand for all of it. */
static double read_rungs(CpuCounter *cpu, RungSet rungs)
{
    uint64_t running_ns = 0;
    for (unsigned rung = 0; rung < LADDER_RUNGS; rung++)
        running_ns += has(rungs, rung) ? read_gain(cpu, rung).running_ns : 0;
    Reading sum = sum_of_rungs(cpu);
    double missed_ns = MAX((double)cpu->readings[GAUGE].running_ns - sum.running_ns, 0);
    double missed_per_run = sum.running_ns ? missed_ns / sum.running_ns : 0;
    if (running_ns > 0) {
        double making_up = CLAMP((missed_ns - cpu->made_up_ns) / running_ns, 0, CATCHING_UP * missed_per_run);
        cpu->made_up_ns += making_up * running_ns;
        cpu->scale = 1 + making_up;
    }
    return sum.count * (1 + missed_per_run);
}

void perf_counter_read(PerfCounter *counter)
{
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    LadderNote note = {.wall_ns = now_ns - counter->latest.time_ns};
    bool is_hardware = event_kind_is_hardware(counter->event);
    double count = 0;
    for (CpuCounter *cpu = counter->cpus; cpu < counter->cpus + counter->cpu_count; cpu++) {
        note.cpu_ns += read_gain(cpu, is_hardware ? GAUGE : TOP_RUNG).running_ns;
        count += is_hardware ? read_rungs(cpu, counter->rungs | counter->former_rungs)
                             : (double)cpu->readings[TOP_RUNG].count;
    }
    note.events = MAX(count - counter->latest.count, 0);
    ladder_note(&counter->ladder, note);
    counter->earlier = counter->latest;
    counter->latest = (Mark){now_ns, count};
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

/* A thread that is being born can miss a switch, which is therefore repeated. */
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
           perf_rings_have_gap(rings, (RingPlace){record->place.cpu, counter->first_ring + level}))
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
        running_ns += sum_of_rungs(cpu).running_ns;
    }
    return running_ns < due_ns ? running_ns / due_ns : 1;
}

const char *perf_counter_lacking_core(const PerfCounter *counter)
{
    return counter->lacking_core;
}
