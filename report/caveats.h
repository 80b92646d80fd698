/* How far an analysis can be trusted: its sampling error, and notices of what is missing and what to do. */
#pragma once
#include "report/analysis.h"

/* Needs the functions' costs and the finished task details. */
void caveats_add(Analysis *analysis);
