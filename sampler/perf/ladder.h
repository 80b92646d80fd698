/* The ladder of sampling periods for one event, which may come at any rate from 300 in a run to billions a second. Not
 * thread-safe.
 *
 * A period cannot be changed in the threads that have inherited an event, and the kernel's frequency mode changes it at
 * each sample, which favours the code that follows a burst. So the event is opened once for each rung of a ladder of
 * fixed periods, and rungs are turned on and off. Each level has several times the period of the level beneath.
 *
 * Of a software event, every level above the lowest is on too, in a ring of its own. A burst that fills the lower rings
 * before gpprof can act is then still sampled by a higher level. The middle levels have two rungs that take turns: a
 * rung resumes at a chance point of the program's cycle, so no rung keeps step with that cycle. Of a hardware event
 * only one rung is on, since each takes one of the processor's few counters. Periods are primes, drawn anew for each
 * recording. */
#pragma once
#include "sampler/perf/event_kinds.h"

enum { LADDER_LEVELS = 5, LADDER_RUNGS = 2 * LADDER_LEVELS };

/* A bit for each rung that is on. A rung's level is half its number. */
typedef uint32_t RungSet;

/* Sums in which the past fades. */
typedef struct {
    double events, endings, seconds;
} RecentSums;

typedef struct {
    uint64_t periods[LADDER_RUNGS]; /* 0 for a rung that the ladder lacks. */
    bool has_fallbacks;             /* The higher levels are on too. */

    /* Private. */
    unsigned frequency_hz;
    RecentSums lasting, latest;
    uint64_t turn_events;
    uint64_t stratum, until_pick, after_pick;
} Ladder;

/* The ladder aims at `frequency_hz` samples a second. Without `takes_turns`, each level has one rung. */
Ladder ladder_make(const PerfEventKind *event, unsigned frequency_hz, bool takes_turns);

/* What the program has done since the last note. */
typedef struct {
    double events;
    uint64_t cpu_ns, wall_ns;
} LadderNote;

void ladder_note(Ladder *ladder, LadderNote note);
void ladder_end_thread(Ladder *ladder);

/* Whether that level may stand in for a lower level. Every thread starts a period afresh, so a level that gives each of
 * many threads just a few samples sees them all at the same points. */
bool ladder_is_fair(const Ladder *ladder, size_t level);

/* The rungs that should be on after `current`, which is 0 at the start. Unless `may_refine`, they change only to make
 * samples rarer. */
RungSet ladder_choose(Ladder *ladder, RungSet current, bool may_refine);

/* Brief threads and bursts give more samples than are needed. Returns how many events a sample of `value` is to stand
 * for, or 0 if it is to be dropped; on average, that is `value`. */
uint64_t ladder_thin(Ladder *ladder, uint64_t value);

static inline unsigned ladder_lowest_level(RungSet rungs)
{
    return __builtin_ctz(rungs) / 2;
}
