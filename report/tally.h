/* Enters one profile's time in an analysis: each sample and GPU operation under its call path. */
#pragma once
#include "report/analysis.h"

typedef struct {
    Analysis *analysis;
    const Profile *profile;
    StackFolder *folder;
    GPtrArray *path; /* Scratch: Functions, outermost first. */
} Tally;

void tally_host(Tally *tally, MissingTime missing);
void tally_gpu(Tally *tally);
