#include "sampler/perf/ladder.h"

#include <glib.h>
#include <math.h>

/* The top level gives the rate that was asked for when events come about as fast as they can. */
static const double SOFTWARE_PER_SECOND = 1.3e6, HARDWARE_PER_SECOND = 4e9;
static const double LEAST_HARDWARE_PERIOD = 1000, LEAST_STEP = 4;
/* The asked rate holds on average over LASTING_SECONDS. Over LATEST_SECONDS it may be a BURST factor higher, so that a
 * brief program or burst has enough samples. */
static const double LASTING_SECONDS = 2, LATEST_SECONDS = 0.05, QUIET_SECONDS = 0.5;
enum { SOFTWARE_BURST = 8, HARDWARE_BURST = 4 };
/* A thread's events after its last sample are never seen, so brief threads need a lower level, at up to HASTE times the
 * rate. */
enum { SAMPLES_PER_ENDING = 16, SOFTWARE_HASTE = 128, HARDWARE_HASTE = 16 };
/* With fewer samples than this for each ended thread, and more than a few such threads, no samples are better. */
enum { LEAST_SAMPLES_PER_ENDING = 8, FEW_ENDINGS = 6 };
enum { SAMPLES_PER_TURN = 16 };
/* A shorter period, as of 5, keeps step with many a loop. It serves only brief threads, and as a fallback. */
enum { LEAST_STEADY_PERIOD = 13 };

static uint64_t prime_from(uint64_t number)
{
    for (uint64_t divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0) {
            number++;
            divisor = 1;
        }
    return number;
}

Ladder ladder_make(const PerfEventKind *event, unsigned frequency_hz, bool takes_turns)
{
    bool is_hardware = event_kind_is_hardware(event);
    Ladder ladder = {.has_fallbacks = !is_hardware, .frequency_hz = frequency_hz};
    double least = is_hardware ? LEAST_HARDWARE_PERIOD : 1;
    double most = (is_hardware ? HARDWARE_PER_SECOND : SOFTWARE_PER_SECOND) / frequency_hz;
    double step = MAX(pow(most / least, 1.0 / (LADDER_LEVELS - 1)), LEAST_STEP);
    for (size_t level = 0; level < LADDER_LEVELS; level++) {
        double drawn = least * pow(step, level) * g_random_double_range(0.8, 1);
        uint64_t period = prime_from(MAX(drawn, 1));
        ladder.periods[2 * level] = period;
        if (takes_turns && !is_hardware && level > 0 && level < LADDER_LEVELS - 1)
            ladder.periods[2 * level + 1] = prime_from(period + 1);
    }
    /* A software event starts as if the program had been quiet for a while, so its first thousand events are all
     * sampled. A hardware event has no fallback, so it starts from a guess that the first millisecond outweighs. */
    double guess = is_hardware ? HARDWARE_PER_SECOND / (event->is_rare ? 64 : 4) : 0, brief = 0.001;
    ladder.lasting = (RecentSums){guess * brief, .seconds = is_hardware ? brief : QUIET_SECONDS};
    ladder.latest = (RecentSums){guess * brief, .seconds = is_hardware ? brief : LATEST_SECONDS};
    return ladder;
}

static void add_to_sums(RecentSums *sums, LadderNote note, double seconds, double memory_seconds)
{
    double faded = -expm1(-seconds / memory_seconds);
    double weight = seconds > 0 ? faded * memory_seconds / seconds : 1;
    sums->events += note.events * weight - sums->events * faded;
    sums->endings -= sums->endings * faded;
    sums->seconds += seconds * weight - sums->seconds * faded;
}

void ladder_note(Ladder *ladder, LadderNote note)
{
    /* A hardware event comes as fast as ever when a sleeping program wakes, so sleep must not lower its level. */
    double seconds = MAX(note.cpu_ns, ladder->has_fallbacks ? note.wall_ns : 0) / 1e9;
    add_to_sums(&ladder->lasting, note, seconds, LASTING_SECONDS);
    add_to_sums(&ladder->latest, note, seconds, LATEST_SECONDS);
    ladder->turn_events += note.events;
}

void ladder_end_thread(Ladder *ladder)
{
    ladder->lasting.endings++;
}

static bool gives_each_ending(const Ladder *ladder, size_t level, unsigned samples)
{
    return ladder->lasting.events >= ladder->lasting.endings * samples * ladder->periods[2 * level];
}

bool ladder_is_fair(const Ladder *ladder, size_t level)
{
    return ladder->lasting.endings <= FEW_ENDINGS || gives_each_ending(ladder, level, LEAST_SAMPLES_PER_ENDING);
}

static double period_for(const RecentSums *sums, double frequency_hz)
{
    return sums->events / sums->seconds / frequency_hz;
}

static double wanted_period(const Ladder *ladder)
{
    double burst_hz = (double)ladder->frequency_hz * (ladder->has_fallbacks ? SOFTWARE_BURST : HARDWARE_BURST);
    return MAX(period_for(&ladder->lasting, ladder->frequency_hz), period_for(&ladder->latest, burst_hz));
}

static size_t wanted_level(const Ladder *ladder)
{
    size_t level = 0;
    while (level < LADDER_LEVELS - 1 && ladder->periods[2 * level] * 2.0 < wanted_period(ladder))
        level++;
    if (level == 1 && ladder->periods[2] < LEAST_STEADY_PERIOD)
        level = wanted_period(ladder) < ladder->periods[2] ? 0 : 2;
    double haste_hz = (double)ladder->frequency_hz * (ladder->has_fallbacks ? SOFTWARE_HASTE : HARDWARE_HASTE);
    while (level > 0 && !gives_each_ending(ladder, level, SAMPLES_PER_ENDING) &&
           ladder->periods[2 * level - 2] >= period_for(&ladder->latest, haste_hz))
        level--;
    return level;
}

RungSet ladder_choose(Ladder *ladder, RungSet current, bool may_refine)
{
    size_t lowest = wanted_level(ladder);
    if (current && !may_refine)
        lowest = MAX(lowest, ladder_lowest_level(current));
    bool turns = may_refine && ladder->turn_events >= SAMPLES_PER_TURN * ladder->periods[2 * lowest];
    ladder->turn_events = turns ? 0 : ladder->turn_events;
    RungSet rungs = 0;
    for (size_t level = lowest; level < (ladder->has_fallbacks ? LADDER_LEVELS : lowest + 1); level++) {
        bool is_second = (current >> (2 * level + 1) & 1) != (turns && level == lowest);
        rungs |= 1U << (2 * level + (is_second && ladder->periods[2 * level + 1]));
    }
    return rungs;
}

/* The events are laid end to end and cut into strata. A sample stands for each stratum whose random point it holds. */
uint64_t ladder_thin(Ladder *ladder, uint64_t value)
{
    uint64_t wanted = wanted_period(ladder), kept = 0;
    if (wanted < 2 * value)
        return value;
    while (ladder->until_pick < value) {
        kept += ladder->stratum;
        ladder->stratum = wanted;
        uint64_t pick = g_random_double() * wanted;
        ladder->until_pick += ladder->after_pick + pick;
        ladder->after_pick = wanted - pick;
    }
    ladder->until_pick -= value;
    return kept;
}
