/* What gprof(1) calls a symspec: FUNCTION, FILE, FILE:FUNCTION or FILE:LINE. Names may hold * and ?. */
#pragma once
#include "report/tree/function_table.h"

typedef struct NameSpec NameSpec;

NameSpec *name_spec_create(const char *text);
void name_spec_destroy(NameSpec *spec);

/* Settles what the text means among `functions`. If it is the exact name of one, as f(char*) may be, it is not a
 * pattern; if it matches none, it may be a bare name. Returns NULL, or for a bare name that could mean several
 * functions a line that the caller frees. */
char *name_spec_settle(NameSpec *spec, const GPtrArray *functions);

/* Of a function of a finished table or, given `file`, of one line of it. FILE:LINE matches only lines. */
bool name_spec_matches(const NameSpec *spec, const Function *function, const char *file, uint32_t line);

/* Fit to show. */
const char *name_spec_text(const NameSpec *spec);
