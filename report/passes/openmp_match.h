/* Matches workers' samples with samples of the threads that opened their regions, by time alone.
 *
 * An opener that is seen at one site for several samples on end is in one long region, which lasts until its next
 * sample however long it sleeps. Two are enough if it is seldom seen just once. Of shorter regions a sample says only
 * where the opener spends its time: the workers' samples are dealt out in proportion among the nearby ones. Taking the
 * nearest would be biased in a periodic program, since two threads' samples keep a fixed distance.
 *
 * Samples of other metrics say nothing of how long a region lasts. A worker's goes with the opener's nearest sample
 * of that metric, since the paths that take the time need not be those that cause the events; but a long region
 * claims it unless that sample is close. */
#pragma once
#include <stdbool.h>

#include "profile/profile.h"

/* A sample of a thread that is in a region that it opened. */
typedef struct {
    uint64_t group; /* Only those of one group match. */
    uint64_t path;  /* A hash of the site's call path. */
    guint position; /* In the timeline. */
    ProfileId site; /* A folded stack; 0 outside any region. */
    /* Such samples come in proportion to a region's length. Those of opening it and falling asleep do not. */
    bool measures_length;
} Sighting;

enum { UNDOUBTED_STREAK = 32 }; /* Shorter ones also come by chance, from brief regions. */

typedef struct {
    uint64_t group;
    guint position;
    /* The answer: */
    guint streak : 30;     /* How many samples on end had its path, if they count as one long region; or 0. */
    bool contested : 1;    /* Another thread, with another path, would have matched as well. */
    bool guessed : 1;      /* It was dealt out in proportion, though the opener slept through much of the work. */
    const Sighting *match; /* or NULL */
} Question;

typedef struct {
    bool by_long_regions;
    bool by_period; /* A sample of a short region first takes those of its own period. */
    /* Samples are dealt out only if the workers ran at most this many times as long as the opener was seen to. */
    unsigned max_ratio;
} MatchRules;

/* `timeline` has all samples, by metric, thread and time, and `sightings` are in its order. It reorders both arrays. */
void openmp_match(const GPtrArray *timeline, GArray *sightings, GArray *questions, MatchRules rules);

/* Whether a sample's thread was on a CPU for about all the time since its sample before. */
bool openmp_ran_without_pause(const GPtrArray *timeline, guint position);
