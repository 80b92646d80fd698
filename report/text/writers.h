/* The text report, as gpprof-report(1) describes it. The caller checks `out` for errors. */
#pragma once
#include <stdio.h>

#include "report/text/choices.h"

void write_text(const Analysis *analysis, FILE *out);
void write_chosen_text(const Analysis *analysis, const TextChoices *choices, FILE *out);

/* One or two screens of what matters most, with names cut to `width` columns. */
void write_short_text(const Analysis *analysis, int width, FILE *out);
