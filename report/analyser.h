/* The analyser, which fills in an Analysis: passes rewrite each profile, its samples enter one call tree, and the views
 * sum the tree. */
#pragma once
#include "report/analysis.h"

/* Whether profiles must come with their table of single operations. */
bool analysis_needs_timeline(const Analysis *analysis);

/* It rewrites `profile`, which can therefore be added only once. */
void analysis_add(Analysis *analysis, Profile *profile);

/* Once, after at least one profile. */
void analysis_finish(Analysis *analysis);
