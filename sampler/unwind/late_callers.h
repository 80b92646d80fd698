/* Decides whether the callers that were read past a sample's copy, a little before or after it, are its own.
 * Not thread-safe.
 *
 * Nothing in memory can show that: frames stay in place after a return, and a caller can come and go between two
 * looks. But one that does so is also caught by looks, about as often as by samples. So each look counts as a sighting
 * at the call that the copy's outermost frame was then making, and shows how long callers stay there. A sample takes
 * the callers of its nearest look only if its path was seen beneath them far more often than other callers, too brief
 * or too far off to be ruled out, can explain. */
#pragma once
#include <stdbool.h>

#include "profile/profile.h"

/* One look beside a sample. */
typedef struct {
    uint64_t callers;     /* Stands for all the frames past the copy; 0 if they did not fit. */
    uint64_t call;        /* The return address into the copy's outermost frame, or 0 if the sample has none. */
    uint64_t distance_ns; /* From the sample. */
} Sighting;

enum { BEFORE, AFTER, SIDES };

typedef struct {
    uint64_t frame; /* Stands for the copy's outermost function, at its address in its process. */
    uint64_t call;  /* As in a sighting. */
    uint64_t path;  /* Stands for all the functions of the copy. */
    uint64_t time_ns, weight_ns;
    Sighting sides[SIDES];
} LateSample;

typedef struct LateCallers LateCallers;

LateCallers *late_callers_create(void);
void late_callers_destroy(LateCallers *late);

/* Takes a sample's evidence, in order of time. Returns whether closer looks are needed. */
bool late_callers_note(LateCallers *late, const LateSample *sample);

/* A copy may end in a frame just a few times, as when it stopped at a page that was not yet touched. Other samples
 * that pass through that frame then show its callers, as their look AFTER. */
void late_callers_note_passing(LateCallers *late, const LateSample *sample);

/* The side that has the callers of a noted sample, or SIDES if none can be shown to. Later evidence counts too, so it
 * is best asked late. */
int late_callers_judge(const LateCallers *late, const LateSample *sample);

static inline uint64_t key_mix(uint64_t key, uint64_t value)
{
    return ((key ^ key >> 29) + value) * UINT64_C(0x9e3779b97f4a7c15);
}
