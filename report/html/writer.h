/* `gpprof report --format=html`. */
#pragma once
#include <stdio.h>

#include "report/analysis.h"

/* The analysis must have line times. The caller checks `out` for errors. */
void write_html(const Analysis *analysis, FILE *out);
