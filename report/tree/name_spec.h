/* What gprof(1) calls a symspec: FUNCTION, FILE, FILE:FUNCTION or FILE:LINE. Names may hold * and ?. */
#pragma once
#include "report/tree/function_table.h"

typedef struct NameSpec NameSpec;

NameSpec *name_spec_create(const char *text);
void name_spec_destroy(NameSpec *spec);

/* If the text is the exact name of one of `functions`, as f(char*) may be, it is from then on not a pattern. */
void name_spec_settle(NameSpec *spec, const GPtrArray *functions);

/* Of a function of a finished table or, given `file`, of one line of it. FILE:LINE matches only lines. */
bool name_spec_matches(const NameSpec *spec, const Function *function, const char *file, uint32_t line);

/* Fit to show. */
const char *name_spec_text(const NameSpec *spec);
