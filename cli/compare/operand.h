/* An operand of `gpprof compare`: a command that is still to be run, or saved profiles. */
#pragma once
#include "report/compare/side.h"

typedef struct {
    Side *side;
    char **command; /* NULL for saved profiles, which `side` then holds. */
} Operand;

/* Prints the reason if it returns NULL. `keeps_paths` is for a flame graph. */
Operand *operand_create(const char *word, const char *metric, bool keeps_paths);
void operand_destroy(Operand *operand);
