/* The evidence that a sample's late callers are its own. Late callers are the frames past its stack copy, read by a
 * look at the live stack a little before or after the sample (stack_looks.h). Not thread-safe.
 *
 * Memory cannot prove that they are its own: frames stay in place after a return, and a caller can come and go between
 * two looks. But such a brief caller is caught by looks about as often as by samples. So each look counts as a sighting
 * of its callers at the call that the copy's outermost frame was then making, and pairs of looks show how long those
 * callers stay. A sample takes the callers of its nearest look only if its call path was seen beneath them far more
 * often than rivals can explain. A rival is another set of callers, too brief or too far off in time to be ruled
 * out. */
#pragma once
#include <stdbool.h>

#include "profile/profile.h"

/* One look beside a sample. */
typedef struct {
    uint64_t callers;     /* A hash of the frames past the copy; 0 if they were no plausible callers. */
    uint64_t call;        /* The return address into the copy's outermost frame, or 0 if the sample has none. */
    uint64_t distance_ns; /* From the sample. */
} Sighting;

enum { BEFORE, AFTER, SIDES };

typedef struct {
    uint64_t frame; /* A hash of the copy's outermost function, at its address in its process. */
    uint64_t call;  /* As in a sighting. */
    uint64_t path;  /* A hash of all the functions of the copy. */
    uint64_t time_ns, weight_ns;
    Sighting sides[SIDES];
} LateSample;

typedef struct LateCallers LateCallers;

LateCallers *late_callers_create(void);
void late_callers_destroy(LateCallers *late);

/* Takes a sample's evidence, in order of time. Returns whether closer looks are needed. */
bool late_callers_note(LateCallers *late, const LateSample *sample);

/* Few copies may end in a given frame, as when a copy stopped at a page that was not yet touched. Other samples, whose
 * copies pass through that frame, then give sightings of its callers, in their AFTER side. */
void late_callers_note_passing(LateCallers *late, const LateSample *sample);

/* The side that has the callers of a noted sample, or SIDES if neither is shown to have those callers. Later evidence
 * counts too, so ask as late as possible. */
int late_callers_judge(const LateCallers *late, const LateSample *sample);
