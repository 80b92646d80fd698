/* What could make a comparison mislead: unlike conditions, missing names, and what the recordings lack. */
#pragma once
#include "report/compare/comparison.h"

/* Needs the tested rows. */
void warnings_add(Comparison *comparison);
