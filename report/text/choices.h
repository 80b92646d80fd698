/* The choice of the full text report's parts, and of the functions in each. The rules are gprof's. */
#pragma once
#include "report/analysis.h"
#include "report/tree/name_spec.h"

typedef enum {
    PART_FLAT,
    PART_LOOPS,
    PART_GRAPH,
    PART_TOP_DOWN,
    PART_BOTTOM_UP,
    PART_SOURCE,
    PART_INSTRUCTIONS,
    PARTS
} TextPart;

typedef struct {
    bool asked, refused;
    GPtrArray *only, *hidden; /* NameSpecs; NULL for none. */
} PartChoice;

/* All zeros is the usual report, with no explanations. */
typedef struct {
    PartChoice parts[PARTS];
    bool explain;
    bool by_line;          /* It needs the view by line. */
    bool all_lines;        /* Listings leave nothing out. */
    double cutoff_percent; /* Trees and instructions leave out what has a smaller share. */
} TextChoices;

void text_choices_clear(TextChoices *choices);

/* `name` may be NULL. To refuse a name is to ask for the rest of its part. */
void text_choices_ask(TextChoices *choices, TextPart part, const char *name);
void text_choices_refuse(TextChoices *choices, TextPart part, const char *name);

/* Once any part is asked for, the report has no others. */
bool text_choices_are_exclusive(const TextChoices *choices);
bool text_choices_want(const TextChoices *choices, TextPart part);

/* Whether a part names, hides or shows a function or, given `file`, one of its lines. A name that is asked for beats
 * one that is refused. */
bool part_names(const PartChoice *part, const Function *function, const char *file, uint32_t line);
bool part_hides(const PartChoice *part, const Function *function, const char *file, uint32_t line);
bool part_shows(const PartChoice *part, const Function *function, const char *file, uint32_t line);

/* Settles what the names mean, and appends to `complaints` a line, which the caller frees, for each name that matches
 * nothing or is ambiguous. False if a name is ambiguous, or a part is left with nothing. */
bool text_choices_check(TextChoices *choices, const Analysis *analysis, GPtrArray *complaints);

/* Whether the routine's instructions are to be shown. */
bool routine_is_chosen(const Routine *routine, const TextChoices *choices, const Analysis *analysis);
