/* The matching, by time alone, of workers' samples (questions) with samples of the threads that opened their regions
 * (sightings).
 *
 * An opener that is seen at one site for several samples on end is in one long region, which lasts until the opener's
 * next sample however long it sleeps. Two samples are enough if it is seldom seen just once. For shorter regions a
 * sighting says only where the opener spends its time, so the workers' samples are dealt out in proportion among nearby
 * sightings. Taking the nearest would be biased in a periodic program, since two threads' samples keep a fixed
 * distance.
 *
 * Samples of other metrics say nothing of how long a region lasts. A worker's sample goes with the opener's nearest
 * sample of the same metric, since the paths that take the time need not be the paths that cause the events; but a long
 * region claims the worker's sample unless the opener's is close. */
#pragma once
#include <stdbool.h>

#include "profile/profile.h"

/* A sample of a thread that is in a region that it opened. */
typedef struct {
    uint64_t group; /* Only sightings and questions of one group match. */
    uint64_t path;  /* A hash of the site's call path. */
    guint position; /* In the timeline. */
    ProfileId site; /* A folded stack; 0 outside any region. */
    /* Whether such samples come in proportion to the region's length. Samples of opening or falling asleep do not. */
    bool measures_length;
} Sighting;

enum { UNDOUBTED_STREAK = 32 }; /* Shorter streaks also come by chance, from brief regions. */

typedef struct {
    uint64_t group;
    guint position;
    /* The answer: */
    guint streak : 30;     /* The match's run of samples with one path, if it is one long region; or 0. */
    bool contested : 1;    /* Another thread, with another path, would have matched as well. */
    bool guessed : 1;      /* It was dealt out in proportion, though the opener slept through much of the work. */
    const Sighting *match; /* or NULL */
} Question;

typedef struct {
    bool by_long_regions;
    bool by_period; /* A question in a short region first takes a sighting within its own period. */
    /* Samples are dealt out only if the workers ran at most this many times as long as the opener was seen to. */
    unsigned max_ratio;
} MatchRules;

/* `timeline` has all samples, by metric, thread and time, and `sightings` are in its order. `sightings` and `questions`
 * are both reordered. */
void openmp_match(const GPtrArray *timeline, GArray *sightings, GArray *questions, MatchRules rules);

/* Whether a sample's thread was on a CPU for about all the time since its sample before. */
bool openmp_ran_without_pause(const GPtrArray *timeline, guint position);
