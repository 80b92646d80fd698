/* The tally of one profile: each sample and GPU operation that the filter keeps, under its call path. */
#pragma once
#include "report/analysis.h"

typedef struct {
    Analysis *analysis;
    const Profile *profile;
    Selection selection;
    Group **thread_groups; /* By id, once needed. */
} Tally;

/* The profile's passes are done. The tally lasts as long as `pool`. */
Tally tally_begin(Pool *pool, Analysis *analysis, const Profile *profile);

void tally_samples(Tally *tally, MissingTime missing);

/* A value, and where it goes. */
typedef struct {
    ProfileId thread, stack;
    Function *leaf; /* As in selection.h. */
    Metric *metric;
    uint64_t value, operations;
    uint16_t region; /* As in SampleRow. */
} Charge;

/* Adds the charge to the tree, and to the views by thread, module or rank. Returns its node. */
const CallNode *tally_charge(Tally *tally, const Charge *charge);
