/* The parts of the text report that gprof's options choose, and what they share. */
#pragma once
#include "report/text/text.h"

#define STALLS_ARE_ESTIMATES "*** Estimates: PC samples are also of launches that the filter leaves out.\n"

void write_tree(const Page *page, TextPart part);
void write_annotated_source(const Page *page);
void write_instructions(const Page *page);

/* What the part's columns mean, if the choices ask for that. */
void write_explanation(const Page *page, TextPart part);

/* For the heading of a part that shows the time of callers; empty where that is measured. */
const char *page_estimate_mark(const Page *page);

/* As "name (file.c:12)", or the name alone where there is no line. The caller frees it. */
char *line_name(const Line *row);

/* `shown` marks which of a listing's `count` rows have figures. Marks some rows around each too, and short gaps. */
void widen_listing(bool *shown, guint count);

/* A value of the shown metric, with one more decimal than the tables have, and blank for 0. */
Figure figure_listed(const Page *page, uint64_t value);
