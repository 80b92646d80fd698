/* What a run's sampled addresses say of how each function was built: its compiler, inlining and vector width. */
#pragma once
#include "report/analysis.h"

/* `analysis` is finished, by instruction, and of `profile` alone. `rows` maps its Functions to the SideRows that gain
 * the evidence. That is from the samples of time, whose mean is `sample_ns`, whatever the metric: an event's samples
 * land on only the instructions that cause it. False if a row was from another build in an earlier run. */
bool code_evidence_add(const Analysis *analysis, const Profile *profile, double sample_ns, GHashTable *rows);
